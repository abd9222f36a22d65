"""Composes `conf/` and the command line's overrides with Hydra."""

import argparse
import re
from collections.abc import Iterator
from contextlib import contextmanager
from os.path import expanduser
from pathlib import Path
from typing import Any

from hydra import initialize_config_dir
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from graphclust.cli.quoting import as_meant
from graphclust.datasets import CATALOGUE
from graphclust.errors import InputError, missing_extra, unknown
from graphclust.experiments.conf import CONF
from graphclust.models.registry import BUILT_IN

SWITCHES = {
    "--help -h": "show the commands and settings",
    "--hydra-help": "show these flags",
    "--run -r": "make one run, which is the default",
    "--multirun -m": "sweep over the settings that have several values",
    "--resolve": "with --cfg, fill in the references to other settings",
    "--shell-completion -sc": "with install=SHELL or uninstall=SHELL, print the script for completion by the tab key",
}


def folder(results: Any) -> Any:
    """The setting `results` as a path. What is no text is left for the job's check to refuse."""
    return expanduser(str(results)) if type(results) in (int, str) else results  # noqa: PTH111  Path("") would be "."


OmegaConf.register_new_resolver("graphclust_folder", folder, replace=True)


def flag_parser() -> argparse.ArgumentParser:
    """Hydra's flags. Its own parser is private, and cannot be built on this Python."""
    parser = argparse.ArgumentParser("graphclust", argparse.SUPPRESS, add_help=False, suggest_on_error=True)
    parser.add_argument("overrides", nargs="*", help="settings, as key=value")
    for names, meaning in SWITCHES.items():
        parser.add_argument(*names.split(), action="store_true", help=meaning)
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"], help="print this configuration, and do not run")
    parser.add_argument("--package", "-p", help="with --cfg, print only this part")
    topics = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
    parser.add_argument("--info", "-i", nargs="?", const="all", choices=topics, help="print what Hydra has found")
    parser.add_argument("--config-dir", "-cd", help="a folder with configuration files of your own")
    parser.add_argument("--config-path", "-cp", help="a folder to use in place of the built-in configuration")
    parser.add_argument("--config-name", "-cn", help="the file that the configuration starts from")
    return parser


def parse_flags(arguments: list[str]) -> argparse.Namespace:
    """Hydra's own flags, and the `overrides` among them."""
    flags = flag_parser().parse_intermixed_args(arguments)
    flags.overrides = list(map(as_meant, flags.overrides))
    flags.config_dir = flags.config_dir and str(Path(flags.config_dir).expanduser())
    return flags


def parse_override(text: str, groups: ConfigLoader | None = None) -> Override:
    try:
        return OverridesParser.create(groups).parse_overrides([text])[0]
    except HydraException:
        raise InputError(f"Cannot read {text!r} as key=value.") from None


def plain(config: DictConfig) -> dict[str, Any]:
    """The resolved settings, without Hydra's own."""
    settings = {str(key): config[key] for key in config if key != "hydra"}
    return {
        key: OmegaConf.to_container(value, resolve=True, throw_on_missing=True) if OmegaConf.is_config(value) else value
        for key, value in settings.items()
    }


def simple_settings(arguments: list[str], defaults: dict[str, Any]) -> dict[str, Any]:
    """For a subcommand with a few `key=value` settings and no groups."""
    settings = dict(defaults)
    for override in map(parse_override, arguments):
        if override.key_or_group not in defaults:
            raise unknown("setting", override.key_or_group, defaults)
        if override.is_sweep_override():
            raise InputError(f"{override.key_or_group} takes one value. Write a list as [a,b].")
        settings[override.key_or_group] = override.value()
    return settings


class _UsersFolder(SearchPathPlugin):
    """Adds `--config-dir` to the places where Hydra looks."""

    folder: str | None = None

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        if self.folder:
            search_path.append("command-line", f"file://{Path(self.folder).resolve()}")


class Composer:
    """Hydra, with an option in the `model` and `dataset` groups for each name that has no file there."""

    def __init__(self, config_name: str, flags: argparse.Namespace) -> None:
        self.config_name = flags.config_name or config_name
        if flags.config_dir and not Path(flags.config_dir).is_dir():
            raise InputError(f"There is no configuration folder {flags.config_dir}.")
        _UsersFolder.folder = flags.config_dir
        Plugins.instance().register(_UsersFolder)
        GlobalHydra.instance().clear()
        initialize_config_dir(str(Path(flags.config_path or CONF).resolve()), "graphclust", version_base="1.3")
        self.hydra: Any = GlobalHydra.instance().hydra
        self.loader = GlobalHydra.instance().config_loader()
        self._options: dict[str, set[str]] = {}
        for group, names in (("model", BUILT_IN), ("dataset", CATALOGUE)):
            ConfigStore.instance().repo.pop(group, None)
            self._options[group] = set(self.options(group))
            for name in names:
                self._offer(group, name)

    def options(self, group: str) -> list[str]:
        return self.loader.get_group_options(group)

    def _offer(self, group: str, name: str) -> None:
        if name not in self._options[group]:
            self._options[group].add(name)
            ConfigStore.instance().store(f"{name}.yaml", {"name": name}, group)

    def spelled_out(self, overrides: list[str]) -> list[str]:
        """The overrides as Hydra needs them."""
        return [self._spelled_out(text) for text in overrides]

    def parse(self, text: str) -> Override:
        return parse_override(text, self.loader)

    def _spelled_out(self, text: str) -> str:
        override = self.parse(text)
        group = override.key_or_group
        if override.is_delete() and "." not in group:
            raise InputError(f"{group} cannot be removed. Give it a value, or leave it out.")
        if group in self._options:
            sweep = override.is_discrete_sweep()
            for spelled in override.sweep_string_iterator() if sweep else [override.get_value_string()]:
                name = spelled.strip("'\"")
                # Plugins are only known after composing, so any model's name passes here and is checked then.
                if group == "model" and re.fullmatch(r"(?!null$|true$|false$)[^\W\d][\w.-]*", name):
                    self._offer(group, name)
                elif name not in self._options[group]:
                    raise unknown(group, name, self._options[group])
        # Parameters are not in `conf/`, so Hydra must be told to add them. Their owners check the names.
        return re.sub(r"^\+*(?=(model|dataset)\.)", "++", text.replace("+experiment=", "experiment="))

    def compose(self, overrides: list[str], mode: RunMode = RunMode.RUN) -> DictConfig:
        with self.one_line_errors():
            return self.loader.load_configuration(self.config_name, overrides, mode)

    @contextmanager
    def one_line_errors(self) -> Iterator[None]:
        try:
            yield
        except MissingConfigException as error:
            group, _, name = str(error.missing_cfg_file).rpartition("/")
            if name in ("submitit_slurm", "submitit_local"):
                raise missing_extra("slurm", f"hydra/launcher={name}") from None
            raise unknown(group or "configuration", name, self.options(group)) from None
        except (HydraException, OmegaConfBaseException) as error:
            if str(error).startswith("Could not override 'hydra.launcher."):
                raise InputError(f"{str(error).splitlines()[0]} The chosen hydra/launcher lacks it.") from None
            if mistyped := re.match(r"Could not override '(.*?)'", str(error)):
                raise unknown("setting", mistyped[1], self._settings(mistyped[1])) from None
            raise InputError(str(error) or str(error.__cause__)) from None

    def _settings(self, near: str) -> list[str]:
        """The keys beside `near`."""
        config = self.compose([])
        parent = near.rpartition(".")[0]
        if isinstance(node := parent and OmegaConf.select(config, parent), DictConfig):
            return [f"{parent}.{key!s}" for key in node]
        return [*map(str, config), *config.hydra.runtime.choices]
