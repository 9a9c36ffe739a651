"""What the Numba kernels are built from: compiler options, vectors, random numbers."""
