!> A Fortran program lends Ricci its even ranks and its odd ones, each in reverse order.
program borrow
  use checks
  use mpi_f08
  use ricci
  implicit none
  type(MPI_Comm) :: comm
  type(MPI_Request) :: anything
  type(ricci_communicator_t) :: world, half
  type(ricci_device_t) :: host
  type(ricci_halo_t) :: halo
  integer :: own, rank, ranks, next
  integer, asynchronous :: letter
  logical :: has_come

  call ricci_borrow(world, MPI_COMM_WORLD%mpi_val, stat, errmsg)
  call check_refused('MPI has not been started')
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, own)
  call MPI_Comm_split(MPI_COMM_WORLD, mod(own, 2), -own, comm)
  call MPI_Comm_rank(comm, rank)
  call MPI_Comm_size(comm, ranks)
  next = mod(rank + 1, ranks)
  call ricci_borrow(world, old_handle())
  call ricci_borrow(half, comm%mpi_val)
  call check(all([ricci_rank(world), ricci_rank(half), ricci_local_rank(half), ricci_size(half)] == [own, rank, rank, ranks]), &
             'the ranks')

  call MPI_Irecv(letter, 1, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, anything)
  call test_reductions()
  call test_transpose(half)
  call MPI_Test(anything, has_come, MPI_STATUS_IGNORE)
  call check(.not. has_come, 'a receive that takes anything gets nothing from Ricci')
  call MPI_Barrier(comm)
  call MPI_Send(next, 1, MPI_INTEGER, next, 0, comm)
  call MPI_Wait(anything, MPI_STATUS_IGNORE)
  call check(letter == rank, 'a message of the program')
  call MPI_Comm_free(comm)

  call test_halo()
  call test_transpose(world)
  call test_failures()
  call MPI_Finalize()
  call ricci_free(half)
  call ricci_free(halo)
  call ricci_free(world)
  call finish()

contains

  integer function old_handle()
    use mpi, only: handle => MPI_COMM_WORLD
    old_handle = handle
  end function

  subroutine test_reductions()
    integer, target :: numbers(4), least
    integer :: expected(4)
    numbers = own + [1, 2, 3, 4]
    call MPI_Allreduce(numbers, expected, 4, MPI_INTEGER, MPI_SUM, comm)
    expected(2::2) = numbers(2::2)
    call ricci_all_reduce(half, ricci_view(numbers(1::2)))
    call check(all(numbers == expected), 'the sums of a section')
    least = own
    call ricci_all_reduce(half, ricci_view(least), ricci_min)
    call check(least == mod(own, 2), 'the least of a scalar')
  end subroutine

  subroutine test_halo()
    integer, target :: u(3, 2), ghosts(2, 2)
    u = 10 * rank + reshape([1, 2, 3, 4, 5, 6], [3, 2])
    call ricci_create(halo, half, host, ricci_i32, 3, [ricci_ghost_t(next, 3), ricci_ghost_t(0, 1)], fields=2)
    call ricci_start(halo, ricci_view(u))
    call ricci_finish(halo, ricci_view(ghosts))
    call check(all(ghosts(1, :) == 10 * next + [3, 6]) .and. all(ghosts(2, :) == [1, 4]), 'the ghosts')
  end subroutine

  !> On the best device. Three ranks leave one with nothing of the last axis.
  subroutine test_transpose(among)
    type(ricci_communicator_t), intent(in) :: among
    integer, target :: whole(4, 5, 2), found(4, 5, 2)
    type(ricci_device_t) :: device
    type(ricci_stream_t) :: stream
    type(ricci_array_t) :: before, after
    type(ricci_transpose_t) :: plan
    integer :: i, j1, j2, k1, k2
    whole = reshape([(i, i=1, size(whole))], shape(whole))
    found = 0
    call ricci_share_of(5, ricci_rank(among), ricci_size(among), j1, j2)
    call ricci_share_of(2, ricci_rank(among), ricci_size(among), k1, k2)
    call ricci_open(device, among)
    call ricci_create(stream, device)
    call ricci_create(before, device, ricci_i32, shape(whole(:, :, k1:k2)))
    call ricci_create(after, device, ricci_i32, shape(whole(:, j1:j2, :)))
    call ricci_create(plan, among, device, ricci_i32, shape(whole), from_axis=3, to_axis=2)
    call ricci_copy(ricci_view(before), ricci_view(whole(:, :, k1:k2)))
    call ricci_start(plan, ricci_view(before), stream)
    call ricci_finish(plan, ricci_view(after), stream)
    call ricci_wait(stream)
    call ricci_copy(ricci_view(found(:, j1:j2, :)), ricci_view(after))
    call ricci_all_reduce(among, ricci_view(found))
    call check(all(found == whole), 'the parts of a transpose make up the whole')
    call ricci_free(plan)
    call ricci_free(before)
    call ricci_free(after)
    call ricci_free(stream)
  end subroutine

  subroutine test_failures()
    type(ricci_halo_t) :: refused
    call ricci_begin_together(world)
    call ricci_end_together(world, merge('no input', '        ', own == 1), stat, errmsg)
    call check_refused('rank 1: no input')
    call ricci_begin_together(world)
    call ricci_end_together(world)
    call ricci_create(refused, world, host, ricci_f64, 3, [ricci_ghost_t(0, merge(0, 1, own == 2))], stat=stat, errmsg=errmsg)
    call check_refused('is a ghost of rank 2')
  end subroutine

end program
