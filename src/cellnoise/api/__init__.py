"""The verbs that users call: each joins reading, fitting and reporting."""
