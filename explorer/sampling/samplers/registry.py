"""The samplers by name. The pages, the links and the test harness take them from here."""

from explorer.sampling.samplers.adaptive import ADAPTIVE
from explorer.sampling.samplers.ensemble import ENSEMBLE
from explorer.sampling.samplers.gibbs import GIBBS
from explorer.sampling.samplers.hmc import HMC
from explorer.sampling.samplers.mala import MALA
from explorer.sampling.samplers.metropolis import METROPOLIS
from explorer.sampling.samplers.nuts import NUTS
from explorer.sampling.samplers.slice import SLICE
from explorer.sampling.samplers.tempering import TEMPERING

SAMPLERS = {
    sampler.name: sampler for sampler in (METROPOLIS, GIBBS, ADAPTIVE, SLICE, MALA, HMC, NUTS, ENSEMBLE, TEMPERING)
}
