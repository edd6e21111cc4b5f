! The Fortran module's kinds, ranks and refusals. Stops at the first that is wrong.
program module
  use, intrinsic :: iso_c_binding
  use colphys
  use colphys_netcdf
  implicit none
  integer, parameter :: n = 6, lm = 3
  type(colphys_handle) :: h
  type(colphys_report) :: report
  type(c_ptr) :: address
  real(c_float), target :: pressure(n, lm + 1), albedo(2, n), sun(2*n), up32(n, lm + 1)
  real(c_double), target :: albedo_grid(3, 2, 2), up64(3, 2, lm + 1), aerosol(3, 2, lm, 1)
  real(c_float), pointer :: absent(:, :) => null(), pinned(:, :, :)
  integer :: i

  pressure = spread([0.0, 3e4, 7e4, 1e5], 1, n)
  albedo = reshape([(0.05*i, i=1, 2*n)], shape(albedo))
  sun = [(real(i)/(2*n), i=1, 2*n)]
  call refused(h%bind('q', pressure), 'has not been created')
  call refused(h%create('sorrad', n, lm), 'sorad')

  call start([n])
  call refused(h%bind('pressure_hl', sun), 'has the shape (12); expected (6, levels)')
  call refused(h%bind('temperature', pressure), 'temperature')
  call refused(h%bind('presure_hl', pressure), 'pressure_hl')
  call refused(h%bind('sw_albedo', albedo), 'has the shape (2, 6)')
  call refused(colphys_load_table(h, 'radiation.ice_table', 'absent.nc'), 'absent.nc')
  call refused(h%set('threads', -1), 'threads')
  call ok(h%bind('pressure_hl', pressure))
  call ok(h%bind('cos_solar_zenith_angle', sun(2::2)))
  call ok(h%set('sw_albedo', '0.1,0.3'))
  call ok(h%bind('flux_up_sw', up32))
  call ok(h%diagnose(900.0))
  if (any(abs(up32(:, lm + 1)) < 1)) error stop 'no light came back'
  report = h%last_run()
  if (report%lanes < 1 .or. report%stride < 1) error stop 'the report is empty'

  ! The same columns as a grid, with bands from an array, an aerosol of no depth, and a pinned array.
  call start([3, 2])
  call ok(h%allocate(COLPHYS_PINNED, 4_c_size_t*n*(lm + 2), address))
  call c_f_pointer(address, pinned, [3, 2, lm + 2])
  pinned = reshape([pressure, sun(2::2)], shape(pinned))
  albedo_grid(:, :, 1) = 0.1_c_double
  albedo_grid(:, :, 2) = 0.3_c_double
  aerosol = 0
  call ok(h%bind('pressure_hl', pinned(:, :, :lm + 1), unchanging=.true.))
  call ok(h%bind('cos_solar_zenith_angle', pinned(:, :, lm + 2)))
  call ok(h%bind('sw_albedo', albedo_grid))
  call ok(h%bind('aerosol_optical_depth_sw', aerosol))
  call ok(h%bind('flux_up_sw', up64))
  call ok(h%diagnose(900.0_c_double))
  if (any(abs(reshape(up64, shape(up32)) - up32) > 1e-3)) error stop 'the grid gives other fluxes'
  up64 = -1
  call ok(h%bind('flux_up_sw', absent))
  call ok(h%diagnose(900.0))
  if (any(up64 > -1)) error stop 'an unbound export was written'
  call ok(h%free(address))
  call step_with_a_bad_column()
  call h%destroy()
  print '(a)', colphys_version()

contains

  subroutine step_with_a_bad_column()
    real(c_float), target :: t(n, lm), dtdt(n, lm), height(n), status(n)
    type(colphys_error) :: error
    t = 280
    t(3, 2) = 400.5
    height = 0
    call ok(h%create('convection,turbulence', n, lm))
    call ok(h%bind('pressure_hl', pressure))
    call ok(h%bind('temperature', t))
    call ok(h%set('q', 1e-3))
    call ok(h%set('u', 10))
    call ok(h%set('v', 0))
    call ok(h%bind('dtdt_turbulence', dtdt))
    call ok(h%bind('boundary_layer_height', height))
    call ok(h%bind('column_status', status))
    if (index(h%defaults(), 'land_fraction: 0') == 0 .or. index(h%defaults(), 'pressure_hl:') /= index(h%defaults(), &
        'reference_pressure_hl:') + 10) error stop 'the defaults are wrong'
    call ok(h%start(900.0, COLPHYS_MODE_RUN))
    call refused(h%wait(), '400.5')
    error = h%last_error()
    if (error%field /= 'temperature' .or. error%column /= 2 .or. error%level /= 1) error stop 'the error is misplaced'
    call ok(h%set('bad_columns', 'skip'))
    call ok(h%tendencies(900.0))
    report = h%last_run()
    if (any(nint(status) /= [0, 0, 1, 0, 0, 0]) .or. report%skipped /= 1) error stop 'the wrong columns were skipped'
    if (count(height > 0) /= n - 1 .or. count(t < 280 .or. t > 280) /= 1) error stop 'only the memory should advance'
    if (abs(colphys_constant('gravity') - 9.80665_c_double) > 1e-12) error stop 'gravity is wrong'
  end subroutine

  subroutine start(grid)
    integer, intent(in) :: grid(:)
    call ok(h%create('sorad', grid, lm))
    call ok(h%set('temperature', 260))
    call ok(h%set('q', 1e-3))
  end subroutine

  subroutine ok(status)
    integer, intent(in) :: status
    if (status == COLPHYS_OK) return
    print '(a)', h%message()
    error stop 'a valid call was refused'
  end subroutine

  subroutine refused(status, words)
    integer, intent(in) :: status
    character(*), intent(in) :: words
    if (status /= COLPHYS_OK .and. index(h%message(), words) > 0) return
    print '(a)', words, h%message()
    error stop 'expected a refusal with these words'
  end subroutine

end program
