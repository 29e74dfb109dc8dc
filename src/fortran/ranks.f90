!> The part of module `ricci` for many ranks. Ranks count from 0, as in MPI, and indices and axes from 1.
!> Making a halo or a transpose is collective, as is all that sends.
module ricci_ranks
  use, intrinsic :: iso_c_binding
  use ricci_runtime
  implicit none
  private

  public :: ricci_world, ricci_borrow, ricci_rank, ricci_size, ricci_local_rank, ricci_open, ricci_free
  public :: ricci_begin_together, ricci_end_together, ricci_all_reduce
  public :: ricci_share_of, ricci_create, ricci_start, ricci_finish

  integer, parameter, public :: ricci_sum = 0, ricci_product = 1, ricci_min = 2, ricci_max = 3

  type, public :: ricci_communicator_t
    type(c_ptr) :: handle = c_null_ptr
  end type

  !> Fetches entries of other ranks' arrays, which are called ghosts.
  type, public :: ricci_halo_t
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, public, bind(c) :: ricci_ghost_t
    integer(c_int32_t) :: rank
    integer(c_int64_t) :: index
  end type

  !> Takes an array that is shared out along one axis, by ricci_share_of, to the same along another.
  type, public :: ricci_transpose_t
    type(c_ptr) :: handle = c_null_ptr
  end type

  interface ricci_borrow
    module procedure borrow_communicator
  end interface

  interface ricci_open
    module procedure open_dealt_device
  end interface

  interface ricci_create
    module procedure create_halo, create_transpose
  end interface

  !> The array is free again at once, in the stream's order.
  interface ricci_start
    module procedure start_halo, start_transpose
  end interface

  interface ricci_finish
    module procedure finish_halo, finish_transpose
  end interface

  interface ricci_free
    module procedure free_communicator, free_halo, free_transpose
  end interface

  abstract interface
    subroutine destructor(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine
    integer(c_int) function handle_query(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function
    integer(c_int) function plan_step(plan, view, stream) bind(c)
      import
      type(c_ptr), value :: plan, stream
      type(ricci_c_view_t), intent(in) :: view
    end function
  end interface
  procedure(destructor), bind(c, name='ricci_communicator_destroy') :: c_communicator_destroy
  procedure(destructor), bind(c, name='ricci_halo_destroy') :: c_halo_destroy
  procedure(destructor), bind(c, name='ricci_transpose_destroy') :: c_transpose_destroy
  procedure(handle_query), bind(c, name='ricci_communicator_rank') :: c_rank
  procedure(handle_query), bind(c, name='ricci_communicator_size') :: c_size
  procedure(handle_query), bind(c, name='ricci_communicator_local_rank') :: c_local_rank
  procedure(handle_query), bind(c, name='ricci_begin_together') :: c_begin_together
  procedure(plan_step), bind(c, name='ricci_halo_start') :: c_halo_start
  procedure(plan_step), bind(c, name='ricci_halo_finish') :: c_halo_finish
  procedure(plan_step), bind(c, name='ricci_transpose_start') :: c_transpose_start
  procedure(plan_step), bind(c, name='ricci_transpose_finish') :: c_transpose_finish

  interface
    integer(c_int) function c_world(communicator) bind(c, name='ricci_communicator_world')
      import
      type(c_ptr), intent(out) :: communicator
    end function
    integer(c_int) function c_borrow(comm, communicator) bind(c, name='ricci_communicator_borrow')
      import
      integer(c_int), value :: comm
      type(c_ptr), intent(out) :: communicator
    end function
    integer(c_int) function c_device(communicator, target, device) bind(c, name='ricci_communicator_device')
      import
      type(c_ptr), value :: communicator
      character(kind=c_char), intent(in) :: target(*)
      type(c_ptr), intent(out) :: device
    end function
    integer(c_int) function c_end_together(communicator, failure) bind(c, name='ricci_end_together')
      import
      type(c_ptr), value :: communicator, failure
    end function
    integer(c_int) function c_all_reduce(communicator, values, reduction, stream) bind(c, name='ricci_all_reduce')
      import
      type(c_ptr), value :: communicator, stream
      type(ricci_c_view_t), intent(in) :: values
      integer(c_int), value :: reduction
    end function
    integer(c_int) function c_halo_create(communicator, device, type, fields, size, ghosts, count, halo) &
      bind(c, name='ricci_halo_create')
      import
      type(c_ptr), value :: communicator, device
      integer(c_int), value :: type
      integer(c_int64_t), value :: fields, size
      type(ricci_ghost_t), intent(in) :: ghosts(*)
      integer(c_size_t), value :: count
      type(c_ptr), intent(out) :: halo
    end function
    integer(c_int) function c_share_of(count, part, parts, first, end) bind(c, name='ricci_share_of')
      import
      integer(c_int64_t), value :: count
      integer(c_int), value :: part, parts
      integer(c_int64_t), intent(inout) :: first, end
    end function
    integer(c_int) function c_transpose_create(communicator, device, type, rank, shape, from_axis, to_axis, transpose) &
      bind(c, name='ricci_transpose_create')
      import
      type(c_ptr), value :: communicator, device
      integer(c_int), value :: type, rank, from_axis, to_axis
      integer(c_int64_t), intent(in) :: shape(*)
      type(c_ptr), intent(out) :: transpose
    end function
  end interface

contains

  ! Communicators

  !> All that mpirun or srun started, or else this process alone. It starts and ends MPI unless you have.
  subroutine ricci_world(communicator, stat, errmsg)
    type(ricci_communicator_t), intent(out) :: communicator
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call ricci_check(c_world(communicator%handle), stat, errmsg)
  end subroutine

  !> `comm` is the integer of `use mpi`, or the `mpi_val` of `use mpi_f08`. Ricci works on a copy.
  subroutine borrow_communicator(communicator, comm, stat, errmsg)
    type(ricci_communicator_t), intent(out) :: communicator
    integer, intent(in) :: comm
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call ricci_check(c_borrow(int(comm, c_int), communicator%handle), stat, errmsg)
  end subroutine

  integer function ricci_rank(communicator)
    type(ricci_communicator_t), intent(in) :: communicator
    ricci_rank = c_rank(communicator%handle)
  end function

  integer function ricci_size(communicator)
    type(ricci_communicator_t), intent(in) :: communicator
    ricci_size = c_size(communicator%handle)
  end function

  integer function ricci_local_rank(communicator)
    type(ricci_communicator_t), intent(in) :: communicator
    ricci_local_rank = c_local_rank(communicator%handle)
  end function

  !> A machine's GPUs are dealt out by local rank.
  subroutine open_dealt_device(device, communicator, target, stat, errmsg)
    type(ricci_device_t), intent(out) :: device
    type(ricci_communicator_t), intent(in) :: communicator
    character(*), intent(in), optional :: target
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (present(target)) then
      call ricci_check(c_device(communicator%handle, ricci_c_text(target), device%handle), stat, errmsg)
    else
      call ricci_check(c_device(communicator%handle, c_null_char, device%handle), stat, errmsg)
    end if
  end subroutine

  subroutine free_communicator(communicator)
    type(ricci_communicator_t), intent(inout) :: communicator
    call c_communicator_destroy(communicator%handle)
    communicator = ricci_communicator_t()
  end subroutine

  !> Until ricci_end_together, a kernel that several ranks lack is compiled by one of them.
  subroutine ricci_begin_together(communicator, stat, errmsg)
    type(ricci_communicator_t), intent(in) :: communicator
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call ricci_check(c_begin_together(communicator%handle), stat, errmsg)
  end subroutine

  !> If any rank has a `failure` that is not blank, all fail with the same message.
  subroutine ricci_end_together(communicator, failure, stat, errmsg)
    type(ricci_communicator_t), intent(in) :: communicator
    character(*), intent(in), optional :: failure
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:, c_char), allocatable, target :: text
    text = c_null_char
    if (present(failure)) text = ricci_c_text(failure)
    call ricci_check(c_end_together(communicator%handle, merge(c_loc(text(1:1)), c_null_ptr, len(text) > 1)), stat, errmsg)
  end subroutine

  !> Combines an array's entries over the ranks, in place, by default into their sums.
  subroutine ricci_all_reduce(communicator, values, reduction, stream, stat, errmsg)
    type(ricci_communicator_t), intent(in) :: communicator
    type(ricci_view_t), intent(in) :: values
    integer, intent(in), optional :: reduction
    type(ricci_stream_t), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(ricci_view_t), target :: views(1)
    type(ricci_c_view_t) :: c_views(1)
    integer(c_int) :: how
    how = ricci_sum
    if (present(reduction)) how = int(reduction, c_int)
    views(1) = values
    if (ricci_to_c(views, c_views, stat, errmsg)) &
      call ricci_check(c_all_reduce(communicator%handle, c_views(1), how, ricci_c_stream(stream)), stat, errmsg)
  end subroutine

  ! Halos and transposes

  subroutine take_step(step, plan, view, stream, stat, errmsg)
    procedure(plan_step) :: step
    type(c_ptr), intent(in) :: plan
    type(ricci_view_t), intent(in) :: view
    type(ricci_stream_t), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(ricci_view_t), target :: views(1)
    type(ricci_c_view_t) :: c_views(1)
    views(1) = view
    if (ricci_to_c(views, c_views, stat, errmsg)) call ricci_check(step(plan, c_views(1), ricci_c_stream(stream)), stat, errmsg)
  end subroutine

  !> For arrays (length) or (length, fields). Each rank has a length of its own.
  subroutine create_halo(halo, communicator, device, type, length, ghosts, fields, stat, errmsg)
    type(ricci_halo_t), intent(out) :: halo
    type(ricci_communicator_t), intent(in) :: communicator
    type(ricci_device_t), intent(in) :: device
    integer, intent(in) :: type, length
    type(ricci_ghost_t), intent(in) :: ghosts(:)
    integer, intent(in), optional :: fields
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(ricci_ghost_t), allocatable :: from_zero(:)
    integer(c_int64_t) :: rows
    rows = 1
    if (present(fields)) rows = fields
    allocate (from_zero, source=ghosts)
    from_zero%index = from_zero%index - 1
    call ricci_check(c_halo_create(communicator%handle, device%handle, int(type, c_int), rows, int(length, c_int64_t), &
                                   from_zero, size(ghosts, kind=c_size_t), halo%handle), stat, errmsg)
  end subroutine

  subroutine start_halo(halo, values, stream, stat, errmsg)
    type(ricci_halo_t), intent(in) :: halo
    type(ricci_view_t), intent(in) :: values
    type(ricci_stream_t), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call take_step(c_halo_start, halo%handle, values, stream, stat, errmsg)
  end subroutine

  !> Fills (G) or (G, fields), in the order in which the ghosts were listed.
  subroutine finish_halo(halo, ghosts, stream, stat, errmsg)
    type(ricci_halo_t), intent(in) :: halo
    type(ricci_view_t), intent(in) :: ghosts
    type(ricci_stream_t), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call take_step(c_halo_finish, halo%handle, ghosts, stream, stat, errmsg)
  end subroutine

  subroutine free_halo(halo)
    type(ricci_halo_t), intent(inout) :: halo
    call c_halo_destroy(halo%handle)
    halo = ricci_halo_t()
  end subroutine

  !> The stretch first:last of 1:count that falls to one of so many ranks. It may be empty.
  subroutine ricci_share_of(count, rank, ranks, first, last, stat, errmsg)
    integer, intent(in) :: count, rank, ranks
    integer, intent(out) :: first, last
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int64_t) :: ends(2)
    ends = 0
    call ricci_check(c_share_of(int(count, c_int64_t), int(rank, c_int), int(ranks, c_int), ends(1), ends(2)), stat, errmsg)
    first = int(ends(1)) + 1
    last = int(ends(2))
  end subroutine

  !> `shape` is that of the whole array.
  subroutine create_transpose(transpose, communicator, device, type, shape, from_axis, to_axis, stat, errmsg)
    type(ricci_transpose_t), intent(out) :: transpose
    type(ricci_communicator_t), intent(in) :: communicator
    type(ricci_device_t), intent(in) :: device
    integer, intent(in) :: type, shape(:), from_axis, to_axis
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: rank
    rank = size(shape, kind=c_int)
    call ricci_check(c_transpose_create(communicator%handle, device%handle, int(type, c_int), rank, &
                                        int(shape(rank:1:-1), c_int64_t), int(rank - from_axis, c_int), &
                                        int(rank - to_axis, c_int), transpose%handle), stat, errmsg)
  end subroutine

  subroutine start_transpose(transpose, before, stream, stat, errmsg)
    type(ricci_transpose_t), intent(in) :: transpose
    type(ricci_view_t), intent(in) :: before
    type(ricci_stream_t), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call take_step(c_transpose_start, transpose%handle, before, stream, stat, errmsg)
  end subroutine

  subroutine finish_transpose(transpose, after, stream, stat, errmsg)
    type(ricci_transpose_t), intent(in) :: transpose
    type(ricci_view_t), intent(in) :: after
    type(ricci_stream_t), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call take_step(c_transpose_finish, transpose%handle, after, stream, stat, errmsg)
  end subroutine

  subroutine free_transpose(transpose)
    type(ricci_transpose_t), intent(inout) :: transpose
    call c_transpose_destroy(transpose%handle)
    transpose = ricci_transpose_t()
  end subroutine

end module
