"""The Hydra entry, the subcommands, and what the terminal shows."""
