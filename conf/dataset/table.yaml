# dataset.path has a row for each interaction, and dataset.participants names its columns of objects
# docs/own-data.md has every option.
name: table
