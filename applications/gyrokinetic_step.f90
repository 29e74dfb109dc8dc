!> A gyrokinetic time step with the structure of CGYRO's, from kernels/gyrokinetics.ric. Its coefficients are synthetic.
module gyrokinetic_step
  use mpi_f08
  use ricci
  implicit none
  private
  public :: start, step, finish, local_state

  integer, parameter, public :: dp = kind(1d0)
  integer, parameter :: species = 2
  real(dp), parameter :: dt = 1e-3_dp

  type, public :: problem_t
    integer :: radial, theta, velocity, toroidal
    logical :: single = .false.  !< whether the collision matrices are stored in f32
  end type

  type, public :: simulation_t
    type(problem_t) :: problem
    type(ricci_device_t) :: device
    !> This rank's velocities and toroidal modes.
    integer :: v1, v2, n1, n2
    !> The ranks that share out one's velocities, and those that share out its modes.
    type(ricci_communicator_t) :: by_velocity, by_mode
    type(ricci_transpose_t) :: to_places, from_places, to_planes(2), from_planes
    type(ricci_kernel_t) :: field, moments, stream, gyroaverage, bracket, collide, advance
    type(ricci_array_t) :: charge, scale, bessel, weight, speed, shift, phase, matrix
    type(ricci_array_t) :: h, stage, next, psi, linear, nonlinear, phi, moment, planes(3), places(2)
  end type

contains

  !> The ranks form `groups` groups, each with a stretch of the toroidal modes.
  subroutine start(s, problem, comm, groups, device)
    type(simulation_t), intent(out) :: s
    type(problem_t), intent(in) :: problem
    type(MPI_Comm), intent(in) :: comm
    integer, intent(in) :: groups
    type(ricci_device_t), intent(in) :: device
    integer :: rank, ranks, t1, t2, p1, p2, k, own(4)
    s%problem = problem
    s%device = device
    call MPI_Comm_rank(comm, rank)
    call MPI_Comm_size(comm, ranks)
    if (groups < 1 .or. mod(ranks, max(groups, 1)) /= 0) error stop 'the count of groups must divide that of ranks'
    call split(s%by_velocity, comm, rank / (ranks / groups))
    call split(s%by_mode, comm, mod(rank, ranks / groups))
    call share(problem%velocity, s%by_velocity, s%v1, s%v2)
    call share(problem%toroidal, s%by_mode, s%n1, s%n2)
    own = [problem%radial, problem%theta, s%v2 - s%v1 + 1, s%n2 - s%n1 + 1]
    call share(problem%theta, s%by_velocity, t1, t2)
    call share(own(3), s%by_mode, p1, p2)

    ! Collisions need all the velocities of a place, and the bracket all the modes of a plane.
    call ricci_create(s%to_places, s%by_velocity, device, ricci_c128, [own(1:2), problem%velocity, own(4)], 3, 2)
    call ricci_create(s%from_places, s%by_velocity, device, ricci_c128, [own(1:2), problem%velocity, own(4)], 2, 3)
    call ricci_create(s%from_planes, s%by_mode, device, ricci_c128, [own(1:3), problem%toroidal], 3, 4)
    do k = 1, 2
      call ricci_create(s%to_planes(k), s%by_mode, device, ricci_c128, [own(1:3), problem%toroidal], 4, 3)
      call ricci_create(s%places(k), device, ricci_c128, [own(1), t2 - t1 + 1, problem%velocity, own(4)])
    end do
    do k = 1, 3
      call ricci_create(s%planes(k), device, ricci_c128, [own(1:2), p2 - p1 + 1, problem%toroidal])
    end do
    call ricci_create(s%stage, device, ricci_c128, own)
    call ricci_create(s%next, device, ricci_c128, own)
    call ricci_create(s%psi, device, ricci_c128, own)
    call ricci_create(s%linear, device, ricci_c128, own)
    call ricci_create(s%nonlinear, device, ricci_c128, own)
    call ricci_create(s%phi, device, ricci_c128, own([1, 2, 4]))
    call ricci_create(s%moment, device, ricci_c128, [own(1:2), species, own(4)])

    call ricci_standard(s%field, 'gyrokinetics', 'field')
    call ricci_standard(s%moments, 'gyrokinetics', 'moments')
    call ricci_standard(s%stream, 'gyrokinetics', 'stream')
    call ricci_standard(s%gyroaverage, 'gyrokinetics', 'gyroaverage')
    call ricci_standard(s%bracket, 'gyrokinetics', 'bracket')
    call ricci_standard(s%collide, 'gyrokinetics', 'collide')
    call ricci_standard(s%advance, 'gyrokinetics', 'advance')
    call make_fields(s)
    call make_streaming(s)
    call make_collisions(s, t1, t2)
  end subroutine

  subroutine split(part, comm, colour)
    type(ricci_communicator_t), intent(out) :: part
    type(MPI_Comm), intent(in) :: comm
    integer, intent(in) :: colour
    type(MPI_Comm) :: own
    call MPI_Comm_split(comm, colour, 0, own)
    call ricci_borrow(part, own%mpi_val)
    call MPI_Comm_free(own)
  end subroutine

  subroutine share(count, ranks, first, last)
    integer, intent(in) :: count
    type(ricci_communicator_t), intent(in) :: ranks
    integer, intent(out) :: first, last
    call ricci_share_of(count, ricci_rank(ranks), ricci_size(ranks), first, last)
  end subroutine

  subroutine upload(s, array, type, shape, values)
    type(simulation_t), intent(in) :: s
    type(ricci_array_t), intent(out) :: array
    integer, intent(in) :: type, shape(:)
    type(ricci_view_t), intent(in) :: values
    call ricci_create(array, s%device, type, shape)
    call ricci_copy(ricci_view(array), values)
  end subroutine

  !> The first state, and the coefficients of the potential.
  subroutine make_fields(s)
    type(simulation_t), intent(inout) :: s
    complex(dp), allocatable, target :: h(:, :, :, :)
    real(dp), allocatable, target :: bessel(:, :, :, :), scale(:, :, :)
    real(dp) :: wavenumber
    integer :: r, t, v, n
    associate (p => s%problem)
      allocate (h(p%radial, p%theta, s%v1:s%v2, s%n1:s%n2), bessel(p%radial, p%theta, s%v1:s%v2, s%n1:s%n2), &
                scale(p%radial, p%theta, s%n1:s%n2))
      do n = s%n1, s%n2
        do t = 1, p%theta
          do r = 1, p%radial
            wavenumber = 0.1_dp * hypot(r - 1.0_dp - p%radial / 2, n - 1.0_dp)
            scale(r, t, n) = 1 / (p%velocity * (1 + wavenumber**2))
            do v = s%v1, s%v2
              bessel(r, t, v, n) = bessel_j0(wavenumber * (1 + mod(v, 8)) / 4)
              h(r, t, v, n) = exp(cmplx(-wavenumber**2, r * n + 0.3_dp * t * r + 0.01_dp * v * (r + n), dp))
            end do
          end do
        end do
      end do
    end associate
    call upload(s, s%h, ricci_c128, shape(h), ricci_view(h))
    call upload(s, s%bessel, ricci_f64, shape(bessel), ricci_view(bessel))
    call upload(s, s%scale, ricci_f64, shape(scale), ricci_view(scale))
    bessel = -bessel
    call upload(s, s%charge, ricci_f64, shape(bessel), ricci_view(bessel))
  end subroutine

  subroutine make_streaming(s)
    type(simulation_t), intent(inout) :: s
    real(dp), target :: speed(s%problem%theta, s%v1:s%v2), weight(species, s%v1:s%v2)
    complex(dp), target :: phase(s%n1:s%n2)
    integer, target :: kinds(s%v1:s%v2), shift(s%n1:s%n2)
    integer :: t, v, n
    weight = 0
    do v = s%v1, s%v2
      kinds(v) = 1 + mod(v, species)
      weight(kinds(v), v) = real(species, dp) / s%problem%velocity
      speed(:, v) = [(cos(real(v, dp)) * (2 + sin(0.2_dp * t)), t=1, s%problem%theta)]
    end do
    shift = [(n - 1, n=s%n1, s%n2)]
    phase = exp(cmplx(0, 1.3_dp * shift, dp))
    call ricci_bind(s%stream, [ricci_arg('species', kinds, one_based=.true.)])
    call upload(s, s%speed, ricci_f64, shape(speed), ricci_view(speed))
    call upload(s, s%weight, ricci_f64, shape(weight), ricci_view(weight))
    call upload(s, s%shift, ricci_i32, shape(shift), ricci_view(shift))
    call upload(s, s%phase, ricci_c128, shape(phase), ricci_view(phase))
  end subroutine

  !> Each matrix draws the velocities towards a profile, and keeps their sum. They are made where they will live.
  subroutine make_collisions(s, t1, t2)
    type(simulation_t), intent(inout) :: s
    integer, intent(in) :: t1, t2
    character(*), parameter :: source = &
      'kernel matrices<S>(in t0: i64, in n0: i64, out matrix: S[N,T,R,V,V]) {' // &
      '  fn rate(n, t, r) = 0.001 * (2 + sin(r + 3 * (t0 + t) + 7 * (n0 + n)));' // &
      '  matrix[n,t,r,j,i] = S(where(i == j, 1 - rate(n, t, r), 0) + rate(n, t, r) * (2 * i + 1) / (V * V))' // &
      '}'
    type(ricci_kernel_t) :: matrices
    associate (p => s%problem)
      call ricci_create(s%matrix, s%device, merge(ricci_f32, ricci_f64, p%single), &
                        [p%velocity, p%velocity, p%radial, t2 - t1 + 1, s%n2 - s%n1 + 1])
    end associate
    call ricci_compile(matrices, source)
    call ricci_call(matrices, [ricci_arg('t0', t1), ricci_arg('n0', s%n1), arg('matrix', s%matrix)])
    call ricci_wait(s%device)
    call ricci_free(matrices)
  end subroutine

  function arg(name, array)
    character(*), intent(in) :: name
    type(ricci_array_t), intent(in) :: array
    type(ricci_arg_t) :: arg
    arg = ricci_arg(name, ricci_view(array))
  end function

  !> Fills `linear` and `nonlinear`. Each transpose is under way while something else is computed.
  subroutine find_rates(s, h)
    type(simulation_t), intent(in) :: s
    type(ricci_array_t), intent(in) :: h
    call ricci_start(s%to_planes(1), ricci_view(h))
    call ricci_call(s%field, [arg('weight', s%charge), arg('scale', s%scale), arg('h', h), arg('phi', s%phi)])
    call ricci_all_reduce(s%by_velocity, ricci_view(s%phi))
    call ricci_call(s%gyroaverage, [arg('bessel', s%bessel), arg('phi', s%phi), arg('psi', s%psi)])
    call ricci_start(s%to_planes(2), ricci_view(s%psi))
    call ricci_call(s%moments, [arg('weight', s%weight), arg('h', h), arg('moment', s%moment)])
    call ricci_all_reduce(s%by_velocity, ricci_view(s%moment))
    call ricci_finish(s%to_planes(1), ricci_view(s%planes(1)))
    call ricci_finish(s%to_planes(2), ricci_view(s%planes(2)))
    call ricci_call(s%bracket, [arg('h', s%planes(1)), arg('psi', s%planes(2)), arg('result', s%planes(3))])
    call ricci_start(s%from_planes, ricci_view(s%planes(3)))
    call ricci_call(s%stream, [arg('speed', s%speed), arg('shift', s%shift), arg('phase', s%phase), &
                               arg('moment', s%moment), arg('h', h), arg('rate', s%linear)])
    call ricci_finish(s%from_planes, ricci_view(s%nonlinear))
  end subroutine

  !> The classical Runge-Kutta method, and then collisions.
  subroutine step(s)
    type(simulation_t), intent(in) :: s
    real(dp), parameter :: to_stage(4) = dt * [0.5_dp, 0.5_dp, 1.0_dp, 0.0_dp], to_end(4) = dt * [1, 2, 2, 1] / 6
    integer :: k
    call ricci_copy(ricci_view(s%next), ricci_view(s%h))
    do k = 1, 4
      call find_rates(s, merge(s%h, s%stage, k == 1))
      call ricci_call(s%advance, [arg('start', s%h), arg('linear', s%linear), arg('nonlinear', s%nonlinear), &
                                  ricci_arg('to_stage', to_stage(k)), ricci_arg('to_end', to_end(k)), &
                                  arg('stage', s%stage), arg('end', s%next)])
    end do
    call ricci_start(s%to_places, ricci_view(s%next))
    call ricci_finish(s%to_places, ricci_view(s%places(1)))
    call ricci_call(s%collide, [arg('matrix', s%matrix), arg('h', s%places(1)), arg('mixed', s%places(2))])
    call ricci_start(s%from_places, ricci_view(s%places(2)))
    call ricci_finish(s%from_places, ricci_view(s%h))
    call ricci_wait(s%device)
  end subroutine

  !> This rank's part, with the bounds that it has in the whole.
  subroutine local_state(s, h)
    type(simulation_t), intent(in) :: s
    complex(dp), allocatable, target, intent(out) :: h(:, :, :, :)
    allocate (h(s%problem%radial, s%problem%theta, s%v1:s%v2, s%n1:s%n2))
    call ricci_copy(ricci_view(h), ricci_view(s%h))
  end subroutine

  subroutine finish(s)
    type(simulation_t), intent(inout) :: s
    type(ricci_array_t) :: arrays(21)
    type(ricci_kernel_t) :: kernels(7)
    type(ricci_transpose_t) :: plans(5)
    integer :: k
    arrays = [s%charge, s%scale, s%bessel, s%weight, s%speed, s%shift, s%phase, s%matrix, s%h, s%stage, s%next, s%psi, &
              s%linear, s%nonlinear, s%phi, s%moment, s%planes, s%places]
    kernels = [s%field, s%moments, s%stream, s%gyroaverage, s%bracket, s%collide, s%advance]
    plans = [s%to_places, s%from_places, s%to_planes, s%from_planes]
    do k = 1, size(arrays)
      call ricci_free(arrays(k))
    end do
    do k = 1, size(kernels)
      call ricci_free(kernels(k))
    end do
    do k = 1, size(plans)
      call ricci_free(plans(k))
    end do
    call ricci_free(s%by_velocity)
    call ricci_free(s%by_mode)
  end subroutine

end module
