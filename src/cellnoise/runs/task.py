"""What a worker does: fit a few genes, one after another."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cellnoise.analysis.gene_fit import GeneFit
from cellnoise.data.observation import Observation
from cellnoise.inference.settings import Settings
from cellnoise.runs.batch import Batch, Packer
from cellnoise.runs.seeds import gene_seed

Work = Callable[[Observation, Settings, int], GeneFit]


@dataclass(frozen=True)
class Job:
    """What all the genes of a run share. Without `work`, they are fitted by `fit_gene`."""

    settings: Settings
    seed: int
    work: Work | None = None

    def fit(self, observations: Sequence[Observation], seconds: float) -> tuple[Batch, float]:
        """Fit the first genes, starting none after so many seconds. Also gives the time taken."""
        work = self.work or _fit_gene()
        packer, start = Packer(), time.perf_counter()
        for observation in observations:
            seed = gene_seed(self.seed, observation.gene, observation.group)
            began = time.perf_counter()
            try:
                packer.add_fit(work(observation, self.settings, seed), seed)
            except (Exception, SystemExit) as error:
                reason, taken = f"{type(error).__name__}: {error}", time.perf_counter() - began
                packer.add_batch(self.failure(observation, "error", reason, seconds=taken))
            if time.perf_counter() - start >= seconds:
                break
        return packer.pack(), time.perf_counter() - start

    def failure(self, observation: Observation, status: str, reason: str, **row: float) -> Batch:
        """The result of a gene that gave none."""
        key = observation.gene, observation.group
        packer = Packer()
        fit = GeneFit(*key, {"status": status, "reason": reason, **row})
        packer.add_fit(fit, gene_seed(self.seed, *key))
        return packer.pack()


def _fit_gene() -> Work:
    """Imported late, so that only workers pay for loading the samplers."""
    from cellnoise.analysis.pipeline import fit_gene

    return fit_gene
