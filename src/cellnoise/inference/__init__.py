"""From one gene's observations to weighted particles and diagnostics. No I/O."""
