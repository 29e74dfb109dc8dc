"""A program of mpi4py's lends Ricci its even ranks and its odd ones. The argument says who starts MPI."""

import sys
from importlib import import_module

import numpy as np
import pytest

import ricci

if sys.argv[1] == "ricci":
    ricci.Communicator.world()
MPI = import_module("mpi4py.MPI")

world = ricci.Communicator.world()
assert (world.rank, world.size) == (MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size)
assert world == ricci.Communicator(MPI.COMM_WORLD)

members = list(range(world.rank % 2, world.size, 2))[::-1]
comm = MPI.COMM_WORLD.Split(world.rank % 2, -world.rank)
half = ricci.Communicator(comm)
assert (half.rank, half.size) == (members.index(world.rank), len(members))
following = (half.rank + 1) % half.size

anything = comm.irecv(source=MPI.ANY_SOURCE, tag=MPI.ANY_TAG)
halo = ricci.Halo(half, 1, [(following, 0)])
assert halo(np.array([float(world.rank)])) == members[following]
assert not anything.test()[0]
comm.Barrier()
comm.send("mine", following)
assert anything.wait() == "mine"

comm.Free()
assert half.all_reduce(world.rank) == sum(members)
with pytest.raises(ricci.Error, match="is no handle of an MPI communicator"):
    ricci.Communicator(comm)

# Otherwise Ricci ends MPI at exit, while these handles live.
if sys.argv[1] == "mpi4py":
    MPI.Finalize()
    with pytest.raises(ricci.Error, match="MPI has ended"):
        world.all_reduce(1)
