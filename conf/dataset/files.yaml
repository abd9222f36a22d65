# dataset.edges, dataset.hyperedges, dataset.features and dataset.labels name your files
# docs/own-data.md has every option.
name: files
