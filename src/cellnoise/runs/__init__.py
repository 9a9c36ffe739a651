"""Many genes: seeds, executors, the result folder, resuming."""
