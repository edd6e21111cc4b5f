! The change of the reflected sunlight with the albedo of two bands: by a difference, by the tangent and by the adjoint.
program derivatives
  use colphys
  implicit none
  type(colphys_handle) :: h
  real, target :: pressure(1, 3), albedo(1, 2), d_albedo(1, 2), flux(1, 3), d_flux(1, 3)
  real :: darker

  pressure(1, :) = [0.0, 5e4, 1e5]
  call ok(h%create('sorad', 1, 2))
  call ok(h%set('temperature', 260))
  call ok(h%set('q', 1e-3))
  call ok(h%set('cos_solar_zenith_angle', 0.5))
  call ok(h%bind('pressure_hl', pressure))
  call ok(h%bind('sw_albedo', albedo))
  call ok(h%bind('flux_up_sw', flux))
  call reflect(0.29)
  darker = flux(1, 1)
  call reflect(0.31)
  print '(f12.5)', (flux(1, 1) - darker)/0.02

  call ok(h%set('derivative', 'tangent'))
  call ok(h%bind('d(sw_albedo)', d_albedo))
  call ok(h%bind('d(flux_up_sw)', d_flux))
  d_albedo = 1
  call reflect(0.3)
  print '(f12.5)', d_flux(1, 1)

  call ok(h%set('derivative', 'adjoint'))
  d_flux(1, :) = [1, 0, 0]
  call reflect(0.3)
  print '(f12.5)', sum(d_albedo)
  call h%destroy()

contains

  subroutine reflect(value)
    real, intent(in) :: value
    albedo = value
    call ok(h%diagnose(900.0))
  end subroutine

  subroutine ok(status)
    integer, intent(in) :: status
    if (status == COLPHYS_OK) return
    print '(a)', h%message()
    error stop 'a valid call was refused'
  end subroutine

end program
