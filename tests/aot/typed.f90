! The generated modules, against Fortran's own array operations.
program typed
  use, intrinsic :: iso_c_binding
  use awkward
  use small
  implicit none
  integer, parameter :: dp = c_double
  character(200) :: message
  integer :: status

  call types_and_orders()
  call forms()
  call indices()
  call packed()
  call names()
  call complex_numbers()

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print '(3a)', what, ': ', trim(message)
    error stop
  end subroutine

  subroutine types_and_orders()
    type(small_transform_f64_t) :: wide
    type(small_transform_f32_t) :: narrow
    real(dp) :: A(2, 3), u(3, 5), v(2, 5)
    real(c_float) :: v32(2, 5)
    integer :: i
    A = reshape([(i, i = 2, 7)], shape(A))
    u = reshape([(i * i, i = 1, 15)], shape(u))
    call small_transform_bind(wide, A, ricci_same_indices)
    call small_transform_call(wide, u, v)
    call expect(all(v == matmul(A, u)), 'f64')
    call small_transform_bind(narrow, real(transpose(A), c_float), ricci_reversed_indices)
    call small_transform_call(narrow, real(u, c_float), v32)
    call expect(all(v32 == v), 'f32')

    call small_transform_call(wide, u(:, ::2), v(:, :3), stat=status, errmsg=message)
    call expect(status == ricci_error .and. index(message, "'u' as a strided array") > 0, 'a section')
    call small_transform_bind(wide, A(:, :2), ricci_same_indices)
    call small_transform_call(wide, u(:2, :), v, stat=status, errmsg=message)
    call expect(status == ricci_error .and. index(message, 'not built for m=2 n=2') > 0, 'a size')
    call small_transform_free(wide)
    call small_transform_free(narrow)
    call small_transform_call(wide, u, v, stat=status, errmsg=message)
    call expect(status == ricci_error, 'a handle that was freed')
  end subroutine

  subroutine forms()
    type(small_combine_t) :: combine
    type(small_reverse_t) :: reverse
    type(small_halve_t) :: halve
    real(dp), target :: plus(3) = [1, 2, 3], minus(3) = [10, 20, 30]
    real(dp) :: x(6) = [1, 2, 3, 4, 5, 6], y(3), none(0)
    call small_combine_bind(combine)
    call small_combine_call(combine, ricci_stack([ricci_view(plus), ricci_view(minus)]), 100.0_dp, x(6:1:-2), y)
    call expect(all(y == 100 * x(6:1:-2) + plus - minus), 'combine')
    call small_combine_call(combine, ricci_stack([ricci_view(plus(:0)), ricci_view(minus(:0))]), 1.0_dp, x(:0), none)

    call small_halve_bind(halve)
    call small_halve_call(halve, x, y(:2))
    call expect(all(y(:2) == [1.5, 3.5]), 'halve')
    call small_reverse_bind(reverse)
    call small_reverse_call(reverse, x)
    call expect(all(x == [6, 5, 4, 3, 2, 1]), 'reverse')
    call small_reverse_call(reverse, none)
    call small_combine_free(combine)
    call small_halve_free(halve)
    call small_reverse_free(reverse)
  end subroutine

  subroutine indices()
    type(small_assemble_t) :: assemble
    type(small_gather_t) :: gather
    real(dp) :: total(3) = 1, picked(1), norm
    call small_assemble_bind(assemble, reshape([1_c_int32_t, 2_c_int32_t, 2_c_int32_t, 3_c_int32_t], [2, 2]))
    call small_assemble_call(assemble, reshape([1.0_dp, 2.0_dp, 3.0_dp, 4.0_dp], [2, 2]), scale=10.0_dp, total=total)
    call expect(all(total == [11, 51, 41]), 'assemble')
    call small_gather_bind(gather)
    call small_gather_call(gather, [1_c_int32_t], [3.0_dp, 4.0_dp], picked, norm)
    call expect(picked(1) == 4 .and. norm == 5, 'gather')
    call small_assemble_free(assemble)
    call small_gather_free(gather)
  end subroutine

  subroutine packed()
    type(small_lower_t) :: lower
    real(dp) :: x(3, 1) = reshape([1, 10, 100], [3, 1]), y(3, 1), terms(6, 1)
    call small_lower_bind(lower, [real(dp) :: 1, 2, 3, 4, 5, 6])
    call small_lower_call(lower, x, y, terms)
    call expect(all(y(:, 1) == [1, 32, 654]) .and. all(terms(:, 1) == [1, 2, 30, 4, 50, 600]), 'packed')
    call small_lower_call(lower, x, y, terms(:5, :), stat=status, errmsg=message)
    call expect(status == ricci_error .and. index(message, "'terms'") > 0, 'a short packed axis')
    call small_lower_free(lower)
  end subroutine

  subroutine complex_numbers()
    type(small_turn_t) :: turn
    complex(c_float) :: z(2) = [(1, 2), (3, -4)]
    complex(dp) :: turned(2)
    call small_turn_bind(turn)
    call small_turn_call(turn, (2.0_dp, 1.0_dp), z, turned)
    call expect(all(turned == (2, 1) * z), 'complex numbers')
    call small_turn_free(turn)
  end subroutine

  subroutine names()
    type(awkward_int_t) :: keywords
    type(awkward_a_name_that_goes_on_for_longer_than_any__t) :: long
    type(awkward_nothing_t) :: nothing
    real(dp) :: y(2)
    call awkward_int_bind(keywords, I=reshape([1.0_dp, 3.0_dp, 2.0_dp, 4.0_dp], [2, 2]), I_order=ricci_same_indices, &
                          i_2=[10.0_dp, 20.0_dp], cast=1000.0_dp)
    call awkward_int_call(keywords, double=[5.0_dp, 6.0_dp], stream_2=2.0_dp, x_stat=100.0_dp, args_2=200.0_dp, &
                          awkward_2=400.0_dp, NULL=y)
    call expect(all(y == [1737, 1779]), 'keywords')
    call awkward_a_name_that_goes_on_for_longer_than_any__bind(long)
    call awkward_a_name_that_goes_on_for_longer_than_any__call(long, [1.0_dp, 2.0_dp], y)
    call expect(all(y == [2, 4]), 'long names')
    call awkward_nothing_bind(nothing)
    call awkward_nothing_call(nothing)
    call awkward_int_free(keywords)
    call awkward_a_name_that_goes_on_for_longer_than_any__free(long)
    call awkward_nothing_free(nothing)
  end subroutine

end program
