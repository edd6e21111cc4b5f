! Reads published optics tables. Compile after colphys.f90, and link with -lcolphys_netcdf -lcolphys.
module colphys_netcdf
  use, intrinsic :: iso_c_binding
  use colphys, only: colphys_handle, COLPHYS_OK
  implicit none
  private
  public :: colphys_load_table

  interface
    integer(c_int) function c_load_table(handle, option, path, message, size) bind(c, name='colphys_load_table')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: option(*), path(*)
      character(kind=c_char), intent(out) :: message(*)
      integer(c_size_t), value :: size
    end function
  end interface

contains

  !> Replaces the table of an option, such as 'radiation.lw_gas_table'. It is in the module colphys_netcdf:
  !> compile colphys_netcdf.f90 too, and link with -lcolphys_netcdf.
  integer function colphys_load_table(handle, option, path) result(status)
    type(colphys_handle), intent(inout) :: handle
    character(*), intent(in) :: option, path
    character(1024, c_char) :: message
    status = c_load_table(handle%ptr, trim(option)//c_null_char, trim(path)//c_null_char, &
                          message, len(message, c_size_t))
    if (status /= COLPHYS_OK) status = handle%outcome(int(status, c_int), message(:index(message, c_null_char) - 1))
  end function

end module
