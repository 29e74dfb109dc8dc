"""Many ranks from Python: a Fourier transform in two directions. Run it alone, or under mpirun."""

import numpy as np

import ricci

world = ricci.Communicator.world()  # or ricci.Communicator(comm), with one of mpi4py's
shape = (12, 10)
whole = np.random.default_rng(1).random(shape)

# If this block raises on any rank, it raises on all.
with world.together():
    rows = whole[ricci.share_of(shape[0], world.rank, world.size)]
    half_done = np.fft.fft(rows, axis=1)

    # Ricci's numbers are real, so a complex one is a last axis of 2.
    to_columns = ricci.Transpose(world, (*shape, 2), from_axis=0, to_axis=1)
    columns = to_columns(half_done[..., None].view(float)).view(complex)[..., 0]
    spectrum = np.fft.fft(columns, axis=0)

    power = world.all_reduce(np.sum(np.abs(spectrum) ** 2))
    np.testing.assert_allclose(power, whole.size * np.sum(whole**2))
    own = ricci.share_of(shape[1], world.rank, world.size)
    np.testing.assert_allclose(spectrum, np.fft.fft2(whole)[:, own])

if world.rank == 0:
    print(f"power {power:.6g} on {world.size} ranks")
