! files IM JM LEVELS FIELD...: as files.c, on sections of one large array with halos and with the bottom first.
program files
  use, intrinsic :: iso_fortran_env, only: real64
  use colphys
  implicit none
  type(colphys_handle) :: physics
  real(real64), allocatable, target :: store(:, :, :, :)
  integer, allocatable :: levels(:)
  integer :: im, jm, lm, i, unit, bytes

  im = number(1)
  jm = number(2)
  lm = number(3)
  allocate (store(-1:im + 2, -1:jm + 2, lm + 1, 4:command_argument_count()), source=huge(1.0_real64))
  allocate (levels(4:command_argument_count()))
  call check(physics%create('physics', [im, jm], lm))
  call check(physics%set('keep_digits', 0)) ! as the command line does, whose files hold the kernels' type
  do i = 4, command_argument_count()
    open (newunit=unit, file=argument(i), access='stream', status='old', action='read')
    inquire (unit, size=bytes)
    levels(i) = bytes/(8*im*jm)
    read (unit) store(1:im, 1:jm, levels(i):1:-1, i)
    close (unit)
    if (levels(i) == 1) call check(physics%bind(argument(i), store(1:im, 1:jm, 1, i)))
    if (levels(i) > 1) call check(physics%bind(argument(i), store(1:im, 1:jm, levels(i):1:-1, i)))
  end do
  call check(physics%run(900.0))
  call check(physics%run(900.0_real64))
  do i = 4, command_argument_count()
    open (newunit=unit, file=argument(i), access='stream', status='replace', action='write')
    write (unit) store(1:im, 1:jm, levels(i):1:-1, i)
    close (unit)
  end do
  call physics%destroy()

contains

  character(64) function argument(i)
    integer, intent(in) :: i
    call get_command_argument(i, argument)
  end function

  integer function number(i)
    integer, intent(in) :: i
    character(64) :: text
    text = argument(i)
    read (text, *) number
  end function

  subroutine check(status)
    integer, intent(in) :: status
    if (status == COLPHYS_OK) return
    print '(a)', physics%message()
    error stop 1
  end subroutine

end program
