!> The gyrokinetic mini-application. docs/applications.md has its arguments.
program gyrokinetics
  use, intrinsic :: iso_fortran_env, only: error_unit
  use mpi_f08
  use ricci
  use gyrokinetic_step
  implicit none
  type(problem_t) :: problem = problem_t(radial=12, theta=7, velocity=10, toroidal=5)
  integer :: steps = 3, groups = 1, rank
  logical :: checks = .false.
  type(ricci_communicator_t) :: world
  type(ricci_device_t) :: device

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call read_arguments()
  call ricci_borrow(world, MPI_COMM_WORLD%mpi_val)
  call ricci_open(device, world)
  block
    complex(dp), allocatable :: part(:, :, :, :), whole(:, :, :, :)
    call simulate(MPI_COMM_WORLD, groups, rank == 0, part)
    if (checks) then
      call simulate(MPI_COMM_SELF, 1, .false., whole)
      associate (same => whole(:, :, lbound(part, 3):ubound(part, 3), lbound(part, 4):ubound(part, 4)))
        if (.not. all(abs(part - same) <= 1e-13_dp * maxval(abs(whole)))) error stop 'the ranks disagree with one'
      end associate
      if (rank == 0) print '(a)', 'The ranks agree with one.'
    end if
  end block
  call ricci_free(world)
  call MPI_Finalize()

contains

  subroutine read_arguments()
    character(64) :: word
    integer :: k, status
    do k = 1, command_argument_count()
      call get_command_argument(k, word)
      status = 0
      if (word == 'nl01') then
        problem = problem_t(96, 24, 256, 16, problem%single)
      else if (word == 'nl02') then
        problem = problem_t(192, 24, 256, 32, problem%single)
      else if (word == 'f32') then
        problem%single = .true.
      else if (word == 'check') then
        checks = .true.
      else if (word(:6) == 'steps=') then
        read (word(7:), *, iostat=status) steps
      else if (word(:7) == 'groups=') then
        read (word(8:), *, iostat=status) groups
      else if (word /= 'small') then
        status = 1
      end if
      if (status == 0 .and. steps >= 0) cycle
      if (rank == 0) write (error_unit, '(a)') 'usage: gyrokinetics [small | nl01 | nl02] [f32] [steps=N] [groups=N] [check]'
      call MPI_Finalize()
      stop 2
    end do
  end subroutine

  subroutine simulate(comm, groups, reports, h)
    type(MPI_Comm), intent(in) :: comm
    integer, intent(in) :: groups
    logical, intent(in) :: reports
    complex(dp), allocatable, intent(out) :: h(:, :, :, :)
    type(simulation_t) :: simulation
    real(dp) :: seconds, energy
    integer :: k
    call start(simulation, problem, comm, groups, device)
    call local_state(simulation, h)
    do k = 1, steps
      seconds = MPI_Wtime()
      call step(simulation)
      seconds = MPI_Wtime() - seconds
      call local_state(simulation, h)
      call MPI_Allreduce(sum(real(h * conjg(h))), energy, 1, MPI_DOUBLE_PRECISION, MPI_SUM, comm)
      if (reports) print '(a, i0, a, es22.15, a, es9.2, 2a)', 'step ', k, ': |h|^2 =', energy, ' in', seconds, ' s on ', &
        ricci_name(device)
    end do
    call finish(simulation)
  end subroutine

end program
