"""Rank 1 leaves in the way that the arguments name, while rank 0 waits for it."""

import sys

import ricci

if "mpi4py" in sys.argv:
    from mpi4py import MPI

    world = ricci.Communicator(MPI.COMM_WORLD)
else:
    world = ricci.Communicator.world()

if world.rank == 1:
    raise SystemExit(3) if "exit" in sys.argv else KeyError("pressure")
try:
    world.all_reduce(1)
    print("went on", flush=True)
except ricci.Error as error:
    print(error, flush=True)
