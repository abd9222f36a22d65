# A model's own defaults stand in its class, so `model` holds only what differs from them.
defaults:
  - _self_
  - model: agcn  # model.NAME=VALUE sets one of its parameters
  - dataset: digits  # dataset.NAME=VALUE sets one of its options
  - wandb: default  # wandb.mode=offline or online turns logging on
  - experiment: null  # a ready sweep
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

seed: 0
n_clusters: null  # a number or auto; null is the number of classes in labels that you name, or else auto
known: null  # semi-supervised models only: a split's number, a share of the labels, or a file of ids
oracle: false  # also record the best scores over epochs, which labels select
label_selected: false  # marks settings that were chosen by looking at labels
device: auto  # cpu, cuda or cuda:N
threads: null  # null leaves torch's choice
results: results  # the folder of stored runs
save: null  # keep the model and embedding, for report, export and predict; null does so except in a sweep
previous: null  # an earlier run's folder, whose cluster numbers and names are kept
force: false  # run again even if the result is stored
plugins: []  # modules or .py files that register models
against: null  # after a sweep, show means over the suite, with wins and losses against this model
grids: []  # an experiment's sweeps, each written as on the command line

hydra:
  job:
    name: graphclust
  output_subdir: null
  sweep:
    dir: ${graphclust_folder:${results}}/.sweeps/${now:%Y%m%d-%H%M%S-%f}
    subdir: .
