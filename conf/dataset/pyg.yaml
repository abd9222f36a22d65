# dataset.cls names a dataset class of PyG, and dataset.args.NAME its arguments
name: pyg
