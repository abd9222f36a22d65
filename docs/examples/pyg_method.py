"""A PyG encoder, pretrained to tell edges from random pairs, and then trained on the DEC loss too."""

import torch
from torch_geometric.nn import GCNConv

from graphclust import register
from graphclust.losses.dec import DEC, kl_divergence, target_distribution
from graphclust.losses.links import logistic
from graphclust.models.deep import DeepClusterer
from graphclust.models.network import Network
from graphclust.models.parameters import Count, Positive, Size, Weight
from graphclust.models.run import Answer


class Encoder(Network):
    def __init__(self, n_features, k, model):
        super().__init__()
        self.conv, self.dec, self.model = GCNConv(n_features, model.width), DEC(k, model.width), model

    def embed(self, inputs):
        return self.conv(inputs.dense_x, inputs.edge_index, inputs.edge_weight).float()

    def link_loss(self, inputs):
        source, target = self.embed(inputs)[inputs.edge_index]
        stranger = target[torch.randperm(len(target), device=target.device)]
        return {"links": logistic((source * target).sum(1), (source * stranger).sum(1))}

    def loss(self, inputs):
        log_q = self.dec(self.embed(inputs))
        divergence = kl_divergence(target_distribution(log_q), log_q)
        return self.link_loss(inputs) | {"dec": self.model.dec_weight * divergence}

    def answer(self, inputs):
        z = self.embed(inputs)
        return Answer(z, self.dec(z).exp())


@register("gcn_dec", "a PyG encoder with the DEC loss")
class GCNDEC(DeepClusterer):
    width: Size = 128
    pretrain_epochs: Count = 20
    epochs: Count = 20
    learning_rate: Positive = 0.001
    dec_weight: Weight = 1.0

    search_space = {"width": [32, 64, 128], "learning_rate": (1e-4, 1e-2), "dec_weight": (0.1, 10.0)}  # noqa: RUF012

    def build(self, inputs, run):
        return Encoder(inputs.dense_x.shape[1], run.k, self)

    def train(self, network, trainer):
        trainer.stage("pretrain", network.link_loss, self.pretrain_epochs, self.learning_rate, has_clusters=False)
        trainer.evaluate(lambda inputs: network.dec.start(network.embed(inputs)))
        trainer.stage("cluster", network.loss, self.epochs, self.learning_rate)
