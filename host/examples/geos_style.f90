! A host in the style of a GEOS gridded component: Initialize, Run and Finalize, on (im, jm, lm) arrays with halos.
! The same source runs on the GPU when it is linked with a BOPT=GPU install.
!
!     gfortran $(pkg-config --variable=fortran_module colphys) geos_style.f90 $(pkg-config --libs colphys) -o geos_style
module physics_grid_comp
  use, intrinsic :: iso_fortran_env, only: error_unit
  use colphys
  implicit none
  private
  public :: model_state, Initialize, Run, Finalize

  type :: model_state
    real, pointer, dimension(:, :, :) :: ple => null(), t => null(), q => null(), ql => null(), qi => null(), &
                                         cloud => null(), u => null(), v => null() ! with a halo of one cell
    real, pointer, dimension(:, :) :: ts => null(), coszen => null(), lat => null()
    ! Exports. As in GEOS, one whose pointer is not associated is not computed.
    real, pointer :: precip(:, :) => null(), lw_up(:, :, :) => null(), dudt_gwd(:, :, :) => null()
  end type

  type(colphys_handle) :: physics

contains

  subroutine Initialize(state, im, jm, lm)
    type(model_state), intent(in) :: state
    integer, intent(in) :: im, jm, lm
    call check(physics%create('physics', [im, jm], lm))
    call check(physics%set('sw_albedo', 0.07))
    call check(physics%set('land_fraction', 0))
    call check(physics%set('orography_std', 0))
    call check(physics%bind('pressure_hl', state%ple(1:im, 1:jm, :)))
    call check(physics%bind('temperature', state%t(1:im, 1:jm, :)))
    call check(physics%bind('q', state%q(1:im, 1:jm, :)))
    call check(physics%bind('q_liquid', state%ql(1:im, 1:jm, :)))
    call check(physics%bind('q_ice', state%qi(1:im, 1:jm, :)))
    call check(physics%bind('cloud_fraction', state%cloud(1:im, 1:jm, :)))
    call check(physics%bind('u', state%u(1:im, 1:jm, :)))
    call check(physics%bind('v', state%v(1:im, 1:jm, :)))
    call check(physics%bind('skin_temperature', state%ts))
    call check(physics%bind('cos_solar_zenith_angle', state%coszen))
    call check(physics%bind('lat', state%lat, unchanging=.true.))
    call check(physics%bind('precip', state%precip))
    call check(physics%bind('flux_up_lw', state%lw_up))
    call check(physics%bind('dudt_gwd', state%dudt_gwd))
  end subroutine

  subroutine Run(dt)
    real, intent(in) :: dt
    call check(physics%run(dt))
  end subroutine

  subroutine Finalize()
    call physics%destroy()
  end subroutine

  subroutine check(status)
    integer, intent(in) :: status
    if (status == COLPHYS_OK) return
    write (error_unit, '(a)') physics%message()
    error stop 1
  end subroutine

end module

! An ocean world without dynamics, for one day.
program aquaplanet
  use, intrinsic :: iso_fortran_env, only: real64
  use colphys, only: colphys_sun
  use physics_grid_comp
  implicit none
  integer, parameter :: im = 12, jm = 8, lm = 40, steps = 48
  real, parameter :: dt = 1800
  type(model_state) :: state
  real :: rain(jm) = 0
  integer :: step, j

  call make_state()
  call Initialize(state, im, jm, lm)
  do step = 1, steps
    call move_sun(80 + step*dt/86400.0_real64)
    call Run(dt)
    rain = rain + dt*sum(state%precip, dim=1)/im
  end do
  call Finalize()

  print '(a)', 'latitude  rain (mm)  infrared to space (W/m2)'
  print '(f8.0, f11.2, f12.1)', (state%lat(1, j), rain(j), sum(state%lw_up(:, j, 0))/im, j=1, jm)

contains

  subroutine make_state()
    real :: sigma
    integer :: k
    allocate (state%ple(0:im + 1, 0:jm + 1, 0:lm), state%t(0:im + 1, 0:jm + 1, lm), source=0.0)
    allocate (state%q, state%ql, state%qi, state%cloud, state%u, state%v, source=state%t)
    allocate (state%ts(im, jm), state%coszen(im, jm), state%lat(im, jm))
    allocate (state%precip(im, jm), state%lw_up(im, jm, 0:lm))
    do j = 1, jm
      state%lat(:, j) = -90 + 180*(j - 0.5)/jm
      state%ts(:, j) = 301 - 28*(state%lat(1, j)/90)**2
      do k = 1, lm
        sigma = (k - 0.5)/lm
        state%ple(:, j, k) = 1e5*k/lm
        state%t(:, j, k) = max(205.0, (state%ts(1, j) - 1)*sigma**0.19)
        state%q(:, j, k) = 3e-6 + 0.003*exp(5600*(1/273.15 - 1/state%t(1, j, k)))/sqrt(sigma)
        state%u(:, j, k) = 5 + 20*(1 - sigma)
      end do
    end do
  end subroutine

  subroutine move_sun(days)
    real(real64), intent(in) :: days
    real(real64) :: irradiance_factor
    integer :: i
    do j = 1, jm
      do i = 1, im
        state%coszen(i, j) = real(colphys_sun(days, real(state%lat(i, j), real64), 360.0_real64*i/im, &
                                              irradiance_factor))
      end do
    end do
  end subroutine

end program
