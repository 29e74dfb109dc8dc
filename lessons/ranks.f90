! Many ranks from Fortran: a distribution that is shared out by velocity, and then by place. Run it alone, or under mpirun.
program ranks
  use ricci
  implicit none
  integer, parameter :: dp = kind(1d0), places = 10, velocities = 7
  type(ricci_communicator_t) :: world
  type(ricci_device_t) :: host
  type(ricci_transpose_t) :: to_places
  real(dp), allocatable, target :: f(:, :), g(:, :)
  real(dp), target :: density(places)
  integer :: c, v, c1, c2, v1, v2

  ! A program that calls MPI itself lends its own: call ricci_borrow(world, comm).
  call ricci_world(world)
  call ricci_share_of(velocities, ricci_rank(world), ricci_size(world), v1, v2)
  call ricci_share_of(places, ricci_rank(world), ricci_size(world), c1, c2)
  allocate (f(places, v1:v2), g(velocities, c1:c2))
  do concurrent(c=1:places, v=v1:v2)
    f(c, v) = c * v
  end do

  ! A moment sums over the velocities of all ranks.
  density = sum(f, dim=2)
  call ricci_all_reduce(world, ricci_view(density))

  ! Collisions need all the velocities of a place, side by side. So the cut moves from axis 2 to axis 1, and
  ! ricci_same_indices says that g has the two in the other order.
  call ricci_create(to_places, world, host, ricci_f64, [places, velocities], from_axis=2, to_axis=1)
  call ricci_start(to_places, ricci_view(f))
  call ricci_finish(to_places, ricci_view(g, order=ricci_same_indices))

  if (any(abs(sum(g, dim=1) - density(c1:c2)) > 0)) error stop 'the densities differ'
  if (ricci_rank(world) == 0) print '(a, i0, a)', 'The densities agree on ', ricci_size(world), ' ranks.'
  call ricci_free(to_places)
  call ricci_free(world)
  deallocate (f, g)
end program
