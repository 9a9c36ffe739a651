"""From particles to answers: the noise split, checks, comparisons, the paper's analyses."""
