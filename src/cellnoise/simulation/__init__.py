"""The tuned snapshot sampler, and the plain samplers that check it."""
