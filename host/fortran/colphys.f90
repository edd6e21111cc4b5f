! The Fortran 2008 interface to colphys. Compile this file with your model's compiler, and link with -lcolphys.
! Each function returns COLPHYS_OK or an error, and handle%message() then says why.
! The comments that start with !> make the manual's page on this interface.
module colphys
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: colphys_handle, colphys_report, colphys_version, colphys_precision, colphys_gpu_count, colphys_sun
  public :: colphys_sun_mean, colphys_error, colphys_constant, colphys_saturation_humidity, colphys_ice_share

  !> The statuses that functions return, the kinds of step, the types of values and the kinds of memory, as in C.
  integer, parameter, public :: COLPHYS_OK = 0, COLPHYS_ERROR_USAGE = 1, COLPHYS_ERROR_INPUT = 2, &
                                COLPHYS_ERROR_MEMORY = 3, COLPHYS_ERROR_DEVICE = 4, COLPHYS_ERROR_RESULT = 5
  integer, parameter, public :: COLPHYS_MODE_RUN = 0, COLPHYS_MODE_TENDENCIES = 1, COLPHYS_MODE_DIAGNOSE = 2
  integer, parameter, public :: COLPHYS_FLOAT32 = 0, COLPHYS_FLOAT64 = 1
  integer, parameter, public :: COLPHYS_HOST = 0, COLPHYS_DEVICE = 1, COLPHYS_PINNED = 2
  integer, parameter :: COLPHYS_UNCHANGING = 1, COLPHYS_SURFACE = 1
  integer(c_int), parameter :: REFUSED = COLPHYS_ERROR_USAGE

  !> Some components of the physics for a fixed grid, with their options and arrays. Call its procedures as h%run(dt).
  type :: colphys_handle
    type(c_ptr) :: ptr = c_null_ptr ! the C handle
    integer, allocatable, private :: grid(:)
    character(:), allocatable, private :: refusal ! a failure found in this module
  contains
    generic :: create => create_columns, create_grid
    generic :: set => set_text, set_integer, set_real32, set_real64
    generic :: bind => bind_real32_1d, bind_real32_2d, bind_real32_3d, bind_real32_4d, &
                       bind_real64_1d, bind_real64_2d, bind_real64_3d, bind_real64_4d
    generic :: run => run_real32, run_real64
    generic :: diagnose => diagnose_real32, diagnose_real64
    generic :: tendencies => tendencies_real32, tendencies_real64
    generic :: start => start_real32, start_real64
    procedure :: wait => wait_for_steps
    procedure :: unbind, destroy, message, last_error, defaults, last_run, set_stream, outcome
    procedure :: allocate => allocate_memory
    procedure :: free => free_memory
    procedure, private :: create_columns, create_grid, set_text, set_integer, set_real32, set_real64
    procedure, private :: bind_real32_1d, bind_real32_2d, bind_real32_3d, bind_real32_4d
    procedure, private :: bind_real64_1d, bind_real64_2d, bind_real64_3d, bind_real64_4d
    procedure, private :: run_real32, run_real64, diagnose_real32, diagnose_real64
    procedure, private :: tendencies_real32, tendencies_real64, start_real32, start_real64
  end type

  !> What h%last_run() returns. Its members are those of the C record.
  type, bind(c) :: colphys_report
    integer(c_int32_t) :: on_gpu = 0, lanes = 0, threads = 0, floating_point = 0
    integer(c_int64_t) :: stride = 0, scratch_bytes = 0, repaired = 0, bytes_to_gpu = 0, bytes_from_gpu = 0, skipped = 0
  end type

  !> What h%last_error() returns. As in C, the column, level and extra count from 0, or are -1 if they do not apply.
  type :: colphys_error
    integer(c_int64_t) :: status = 0, column = -1, level = -1, extra = -1
    character(:), allocatable :: field
    real(c_double) :: value = 0, minimum = 0, maximum = 0
  end type

  type, bind(c) :: error_record
    integer(c_int32_t) :: status, level, extra
    integer(c_int64_t) :: column
    type(c_ptr) :: field, reason
    real(c_double) :: value, minimum, maximum
  end type

  type, bind(c) :: view_record
    type(c_ptr) :: data = c_null_ptr
    integer(c_int32_t) :: type = 0, memory = COLPHYS_HOST
    integer(c_int64_t) :: column_stride = 0, level_stride = 0, extra_stride = 0, row_length = 0, row_stride = 0
    integer(c_int32_t) :: levels = 0, extent = 0, flags = 0, reserved = 0
  end type

  type, bind(c) :: field_record
    type(c_ptr) :: name, other_texts(6), assumed
    integer(c_int32_t) :: role, shape, required, principal, given, extent
    real(c_double) :: minimum, maximum, initial
    integer(c_int64_t) :: repaired
    type(c_ptr) :: band_edges, scheme, tendency_of, part_of
    integer(c_int32_t) :: carried, remembered
    real(c_double) :: on_globe(2)
    integer(c_int32_t) :: defaulted
  end type

  interface
    integer(c_int) function c_create(handle, components, columns, levels) bind(c, name='colphys_create')
      import
      type(c_ptr), intent(out) :: handle
      character(kind=c_char), intent(in) :: components(*)
      integer(c_int64_t), value :: columns
      integer(c_int), value :: levels
    end function
    subroutine c_destroy(handle) bind(c, name='colphys_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    integer(c_int) function c_start(handle, dt, mode) bind(c, name='colphys_start')
      import
      type(c_ptr), value :: handle
      real(c_double), value :: dt
      integer(c_int), value :: mode
    end function
    integer(c_int) function c_wait(handle) bind(c, name='colphys_wait')
      import
      type(c_ptr), value :: handle
    end function
    type(c_ptr) function c_message(handle) bind(c, name='colphys_message')
      import
      type(c_ptr), value :: handle
    end function
    integer(c_int) function c_set(handle, name, text) bind(c, name='colphys_set')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: name(*)
      character(kind=c_char), intent(in) :: text(*)
    end function
    integer(c_int) function c_set_number(handle, name, number) bind(c, name='colphys_set_number')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: number
    end function
    integer(c_int) function c_bind(handle, name, view) bind(c, name='colphys_bind')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), value :: view
    end function
    type(c_ptr) function c_find_field(handle, name) bind(c, name='colphys_find_field')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: name(*)
    end function
    type(c_ptr) function c_field_at(handle, index) bind(c, name='colphys_field_at')
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: index
    end function
    type(c_ptr) function c_last_error(handle) bind(c, name='colphys_last_error')
      import
      type(c_ptr), value :: handle
    end function
    real(c_double) function c_constant(name) bind(c, name='colphys_constant')
      import
      character(kind=c_char), intent(in) :: name(*)
    end function
    !> Saturation specific humidity [kg kg-1] at a temperature [K] and pressure [Pa].
    !> `ice` is 0 over liquid, and 1 over ice.
    real(c_double) function colphys_saturation_humidity(temperature, pressure, ice) &
        bind(c, name='colphys_saturation_humidity')
      import
      real(c_double), value :: temperature, pressure, ice
    end function
    !> The value of `ice` that the schemes use in mixed-phase cloud, at a temperature [K].
    real(c_double) function colphys_ice_share(temperature) bind(c, name='colphys_ice_share')
      import
      real(c_double), value :: temperature
    end function
    type(c_ptr) function c_last_run(handle) bind(c, name='colphys_last_run')
      import
      type(c_ptr), value :: handle
    end function
    integer(c_int) function c_set_stream(handle, stream) bind(c, name='colphys_set_stream')
      import
      type(c_ptr), value :: handle
      type(c_ptr), value :: stream
    end function
    integer(c_int) function c_allocate(handle, memory, bytes, address) bind(c, name='colphys_allocate')
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: memory
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: address
    end function
    integer(c_int) function c_free(handle, address) bind(c, name='colphys_free')
      import
      type(c_ptr), value :: handle
      type(c_ptr), value :: address
    end function
    type(c_ptr) function c_version() bind(c, name='colphys_version')
      import
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    !> The type that the kernels compute in: COLPHYS_FLOAT32 or COLPHYS_FLOAT64.
    integer(c_int) function colphys_precision() bind(c, name='colphys_precision')
      import
    end function
    !> How many GPUs there are: 0 in a CPU-only build, or without a driver.
    integer(c_int) function colphys_gpu_count() bind(c, name='colphys_gpu_count')
      import
    end function
    !> The cosine of the zenith angle at `days` since 2000-01-01 00:00 UTC, for degrees north and east.
    !> `irradiance_factor` is (1 au / distance)^2.
    real(c_double) function colphys_sun(days, latitude, longitude, irradiance_factor) bind(c, name='colphys_sun')
      import
      real(c_double), value :: days, latitude, longitude
      real(c_double), intent(out) :: irradiance_factor
    end function
    !> The mean cosine over an interval while the sun is up. `irradiance_factor` includes the share of time that it is.
    real(c_double) function colphys_sun_mean(first_day, last_day, latitude, longitude, irradiance_factor) &
        bind(c, name='colphys_sun_mean')
      import
      real(c_double), value :: first_day, last_day, latitude, longitude
      real(c_double), intent(out) :: irradiance_factor
    end function
  end interface

contains

  !> Sets up `components`, such as 'physics' or 'gwd,turbulence', for arrays (columns[, levels][, bands]).
  integer function create_columns(self, components, columns, levels) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: components
    integer, intent(in) :: columns, levels
    status = create_grid(self, components, [columns], levels)
  end function

  !> The same for a horizontal grid: with grid = [im, jm], arrays are (im, jm[, levels][, bands]).
  integer function create_grid(self, components, grid, levels) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: components
    integer, intent(in) :: grid(:), levels
    call self%destroy()
    self%grid = grid
    if (size(grid) < 1 .or. size(grid) > 2) then
      status = self%outcome(REFUSED, 'a grid has one or two dimensions')
    else
      status = self%outcome(c_create(self%ptr, c_text(components), product(int(max(grid, 0), c_int64_t)), &
                                     int(min(max(levels, -1), int(huge(0_c_int))), c_int)))
    end if
  end function

  !> Frees the handle, and any memory from h%allocate. The caller's own arrays are left alone.
  subroutine destroy(self)
    class(colphys_handle), intent(inout) :: self
    if (c_associated(self%ptr)) call c_destroy(self%ptr)
    self%ptr = c_null_ptr
  end subroutine

  !> Starts a step of the kind `mode`, such as COLPHYS_MODE_RUN. With all arrays on the GPU, it returns at once.
  integer function start_real64(self, dt, mode) result(status)
    class(colphys_handle), intent(inout) :: self
    real(c_double), intent(in) :: dt
    integer, intent(in) :: mode
    if (allocated(self%refusal)) deallocate (self%refusal)
    status = self%outcome(c_start(self%ptr, dt, int(mode, c_int)))
  end function

  integer function start_real32(self, dt, mode) result(status)
    class(colphys_handle), intent(inout) :: self
    real(c_float), intent(in) :: dt
    integer, intent(in) :: mode
    status = self%start(real(dt, c_double), mode)
  end function

  !> Returns when all steps that were started are done, with the first error among them.
  integer function wait_for_steps(self) result(status)
    class(colphys_handle), intent(inout) :: self
    status = self%outcome(c_wait(self%ptr))
  end function

  integer function run_real32(self, dt) result(status)
    class(colphys_handle), intent(inout) :: self
    real(c_float), intent(in) :: dt
    status = self%start(dt, COLPHYS_MODE_RUN)
    if (status == COLPHYS_OK) status = self%wait()
  end function

  !> One step of `dt` seconds: writes the bound exports, and advances the state in place.
  integer function run_real64(self, dt) result(status)
    class(colphys_handle), intent(inout) :: self
    real(c_double), intent(in) :: dt
    status = self%start(dt, COLPHYS_MODE_RUN)
    if (status == COLPHYS_OK) status = self%wait()
  end function

  integer function tendencies_real32(self, dt) result(status)
    class(colphys_handle), intent(inout) :: self
    real(c_float), intent(in) :: dt
    status = self%start(dt, COLPHYS_MODE_TENDENCIES)
    if (status == COLPHYS_OK) status = self%wait()
  end function

  !> One step for a host that adds the tendencies itself: writes the exports, and advances only the schemes' memory.
  integer function tendencies_real64(self, dt) result(status)
    class(colphys_handle), intent(inout) :: self
    real(c_double), intent(in) :: dt
    status = self%start(dt, COLPHYS_MODE_TENDENCIES)
    if (status == COLPHYS_OK) status = self%wait()
  end function

  integer function diagnose_real32(self, dt) result(status)
    class(colphys_handle), intent(inout) :: self
    real(c_float), intent(in) :: dt
    status = self%start(dt, COLPHYS_MODE_DIAGNOSE)
    if (status == COLPHYS_OK) status = self%wait()
  end function

  !> Writes the exports, and advances nothing. Not for time loops: the schemes would never get their memory.
  integer function diagnose_real64(self, dt) result(status)
    class(colphys_handle), intent(inout) :: self
    real(c_double), intent(in) :: dt
    status = self%start(dt, COLPHYS_MODE_DIAGNOSE)
    if (status == COLPHYS_OK) status = self%wait()
  end function

  !> Sets an option, or gives an input field one constant value. `value` may also be an integer or a real.
  !> A list such as '0.1,0.3' gives one value for each band.
  integer function set_text(self, name, value) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: name
    character(*), intent(in) :: value
    status = self%outcome(c_set(self%ptr, c_text(name), c_text(value)))
  end function

  integer function set_integer(self, name, value) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: name
    integer, intent(in) :: value
    status = self%outcome(c_set_number(self%ptr, c_text(name), real(value, c_double)))
  end function

  integer function set_real32(self, name, value) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: name
    real(c_float), intent(in) :: value
    status = self%outcome(c_set_number(self%ptr, c_text(name), real(value, c_double)))
  end function

  integer function set_real64(self, name, value) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value
    status = self%outcome(c_set_number(self%ptr, c_text(name), value))
  end function

  !> Makes steps follow the work in this CUDA stream, and later work there follow them.
  integer function set_stream(self, stream) result(status)
    class(colphys_handle), intent(inout) :: self
    type(c_ptr), intent(in) :: stream
    status = self%outcome(c_set_stream(self%ptr, stream))
  end function

  !> Memory for fields, such as COLPHYS_PINNED, which moves fastest to and from a GPU. Give the address to c_f_pointer.
  integer function allocate_memory(self, memory, bytes, address) result(status)
    class(colphys_handle), intent(inout) :: self
    integer, intent(in) :: memory
    integer(c_size_t), intent(in) :: bytes
    type(c_ptr), intent(out) :: address
    status = self%outcome(c_allocate(self%ptr, int(memory, c_int), bytes, address))
  end function

  !> Frees memory from h%allocate.
  integer function free_memory(self, address) result(status)
    class(colphys_handle), intent(inout) :: self
    type(c_ptr), intent(in) :: address
    status = self%outcome(c_free(self%ptr, address))
  end function

  !> Where and how the last step ran, and how many values it clamped.
  type(colphys_report) function last_run(self)
    class(colphys_handle), intent(in) :: self
    type(colphys_report), pointer :: report
    if (.not. c_associated(self%ptr)) return
    call c_f_pointer(c_last_run(self%ptr), report)
    last_run = report
  end function

  !> Why the last failed call failed. Columns, levels and bands count from 0.
  function message(self)
    class(colphys_handle), intent(in) :: self
    character(:), allocatable :: message
    if (allocated(self%refusal)) then
      message = self%refusal
    else
      message = fortran_text(c_message(self%ptr))
    end if
  end function

  !> The last failure or, after a step that skipped columns, what was wrong with the first of them.
  type(colphys_error) function last_error(self)
    class(colphys_handle), intent(in) :: self
    type(error_record), pointer :: record
    last_error%field = ''
    if (allocated(self%refusal)) last_error%status = REFUSED
    if (allocated(self%refusal) .or. .not. c_associated(self%ptr)) return
    call c_f_pointer(c_last_error(self%ptr), record)
    last_error = colphys_error(record%status, record%column, record%level, record%extra, '', record%value, &
                               record%minimum, record%maximum)
    last_error%field = fortran_text(record%field)
  end function

  !> A line for each optional input that nothing gives, with what is assumed for it.
  function defaults(self) result(text)
    class(colphys_handle), intent(in) :: self
    character(:), allocatable :: text
    type(field_record), pointer :: field
    integer(c_int) :: i
    text = ''
    i = 0
    do while (c_associated(c_field_at(self%ptr, i)))
      call c_f_pointer(c_field_at(self%ptr, i), field)
      if (field%defaulted /= 0) text = text//fortran_text(field%name)//': '//fortran_text(field%assumed)//new_line('a')
      i = i + 1_c_int
    end do
  end function

  !> A constant of the schemes in SI units, such as 'gravity' or 'cp_air'; NaN for an unknown name.
  real(c_double) function colphys_constant(name)
    character(*), intent(in) :: name
    colphys_constant = c_constant(c_text(name))
  end function

  !> The version of the library that is linked.
  function colphys_version()
    character(:), allocatable :: colphys_version
    colphys_version = fortran_text(c_version())
  end function

  !> For modules that extend this one. Passes a status on, so that h%message() describes the latest failure: by
  !> `reason`, or else in the library's words.
  integer function outcome(self, status, reason)
    class(colphys_handle), intent(inout) :: self
    integer(c_int), intent(in) :: status
    character(*), intent(in), optional :: reason
    if (status /= COLPHYS_OK .and. allocated(self%refusal)) deallocate (self%refusal)
    if (present(reason)) self%refusal = reason
    outcome = status
  end function

  function c_text(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: c_text
    c_text = trim(text)//c_null_char
  end function

  function fortran_text(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

  !> Makes the handle forget the array of a field. An export is then no longer computed.
  integer function unbind(self, name) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: name
    status = self%outcome(c_bind(self%ptr, c_text(name), c_null_ptr))
  end function

  ! addresses(0) is that of the first element, and addresses(i) that of its neighbour along dimension i.
  integer function bind_array(self, name, type, sizes, memory, unchanging, addresses) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: name
    integer, intent(in) :: type, sizes(:)
    integer, intent(in), optional :: memory
    logical, intent(in), optional :: unchanging
    type(c_ptr), intent(in) :: addresses(0:)
    type(view_record), target :: view
    integer(c_int64_t) :: strides(size(sizes))
    integer :: horizontal, vertical, i

    if (.not. c_associated(self%ptr)) then
      status = self%outcome(REFUSED, 'the handle has not been created')
      return
    end if
    horizontal = size(self%grid)
    vertical = vertical_rank(self, name, size(sizes) - horizontal)
    if (.not. fits(self%grid, vertical, sizes)) then
      status = self%outcome(REFUSED, trim(name)//' has the shape ('//listed(sizes)//'); expected ('// &
                            listed(self%grid)//repeat(', levels', vertical)//'), and then any bands or tracers')
      return
    end if

    do i = 1, size(sizes)
      strides(i) = (transfer(addresses(i), 0_c_intptr_t) - transfer(addresses(0), 0_c_intptr_t)) &
                   /merge(4, 8, type == COLPHYS_FLOAT32)
      if (sizes(i) == 1) strides(i) = 1
    end do
    view = view_record(data=addresses(0), type=int(type, c_int32_t), column_stride=strides(1))
    if (horizontal == 2) then
      if (sizes(2) > 1 .and. strides(2) /= sizes(1)*strides(1)) view%row_length = sizes(1)
      if (view%row_length > 0) view%row_stride = strides(2)
    end if
    if (vertical == 1) then
      view%levels = int(sizes(horizontal + 1), c_int32_t)
      view%level_stride = strides(horizontal + 1)
    end if
    if (size(sizes) > horizontal + vertical) then
      view%extent = int(sizes(size(sizes)), c_int32_t)
      view%extra_stride = strides(size(sizes))
    end if
    if (present(memory)) view%memory = int(memory, c_int32_t)
    if (present(unchanging)) view%flags = merge(COLPHYS_UNCHANGING, 0, unchanging)
    status = self%outcome(c_bind(self%ptr, c_text(name), c_loc(view)))
  end function

  ! 1 if the field has levels. The library judges any other name: it is an option, or a mistake.
  integer function vertical_rank(self, name, spare_dimensions)
    class(colphys_handle), intent(in) :: self
    character(*), intent(in) :: name
    integer, intent(in) :: spare_dimensions
    type(field_record), pointer :: field
    type(c_ptr) :: address
    address = c_find_field(self%ptr, c_text(name))
    vertical_rank = merge(1, 0, spare_dimensions > 1)
    if (.not. c_associated(address)) return
    call c_f_pointer(address, field)
    vertical_rank = merge(0, 1, field%shape == COLPHYS_SURFACE)
  end function

  logical function fits(grid, vertical, sizes)
    integer, intent(in) :: grid(:), vertical, sizes(:)
    fits = any(size(sizes) - size(grid) - vertical == [0, 1]) .and. all(sizes > 0)
    if (fits) fits = all(sizes(:size(grid)) == grid)
  end function

  function listed(numbers)
    integer, intent(in) :: numbers(:)
    character(:), allocatable :: listed
    character(64) :: buffer
    write (buffer, '(*(i0, :, ", "))') numbers
    listed = trim(buffer)
  end function

  ! The array is a pointer argument, so the compiler insists on a target and never passes a temporary copy.
  ! A pointer that is not associated unbinds the field.
  integer function bind_real32_1d(self, name, a, memory, unchanging) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: name
    real(c_float), pointer, intent(in) :: a(:)
    integer, intent(in), optional :: memory
    logical, intent(in), optional :: unchanging
    integer :: l(1), n(1)
    if (.not. associated(a)) status = self%unbind(name)
    if (.not. associated(a)) return
    l = lbound(a); n = min(l + 1, ubound(a))
    status = bind_array(self, name, COLPHYS_FLOAT32, shape(a), memory, unchanging, [c_loc(a(l(1))), c_loc(a(n(1)))])
  end function

  integer function bind_real32_2d(self, name, a, memory, unchanging) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: name
    real(c_float), pointer, intent(in) :: a(:, :)
    integer, intent(in), optional :: memory
    logical, intent(in), optional :: unchanging
    integer :: l(2), n(2)
    if (.not. associated(a)) status = self%unbind(name)
    if (.not. associated(a)) return
    l = lbound(a); n = min(l + 1, ubound(a))
    status = bind_array(self, name, COLPHYS_FLOAT32, shape(a), memory, unchanging, &
        [c_loc(a(l(1), l(2))), c_loc(a(n(1), l(2))), c_loc(a(l(1), n(2)))])
  end function

  integer function bind_real32_3d(self, name, a, memory, unchanging) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: name
    real(c_float), pointer, intent(in) :: a(:, :, :)
    integer, intent(in), optional :: memory
    logical, intent(in), optional :: unchanging
    integer :: l(3), n(3)
    if (.not. associated(a)) status = self%unbind(name)
    if (.not. associated(a)) return
    l = lbound(a); n = min(l + 1, ubound(a))
    status = bind_array(self, name, COLPHYS_FLOAT32, shape(a), memory, unchanging, &
        [c_loc(a(l(1), l(2), l(3))), c_loc(a(n(1), l(2), l(3))), c_loc(a(l(1), n(2), l(3))), &
         c_loc(a(l(1), l(2), n(3)))])
  end function

  integer function bind_real32_4d(self, name, a, memory, unchanging) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: name
    real(c_float), pointer, intent(in) :: a(:, :, :, :)
    integer, intent(in), optional :: memory
    logical, intent(in), optional :: unchanging
    integer :: l(4), n(4)
    if (.not. associated(a)) status = self%unbind(name)
    if (.not. associated(a)) return
    l = lbound(a); n = min(l + 1, ubound(a))
    status = bind_array(self, name, COLPHYS_FLOAT32, shape(a), memory, unchanging, &
        [c_loc(a(l(1), l(2), l(3), l(4))), c_loc(a(n(1), l(2), l(3), l(4))), &
         c_loc(a(l(1), n(2), l(3), l(4))), c_loc(a(l(1), l(2), n(3), l(4))), &
         c_loc(a(l(1), l(2), l(3), n(4)))])
  end function

  integer function bind_real64_1d(self, name, a, memory, unchanging) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: name
    real(c_double), pointer, intent(in) :: a(:)
    integer, intent(in), optional :: memory
    logical, intent(in), optional :: unchanging
    integer :: l(1), n(1)
    if (.not. associated(a)) status = self%unbind(name)
    if (.not. associated(a)) return
    l = lbound(a); n = min(l + 1, ubound(a))
    status = bind_array(self, name, COLPHYS_FLOAT64, shape(a), memory, unchanging, [c_loc(a(l(1))), c_loc(a(n(1)))])
  end function

  !> Binds an array of rank 1 to 4 to a field or, with one value for each column, to a tunable option. It is not copied,
  !> so it must be a `target` or a `pointer`, and stay allocated while it is bound. A pointer that is not associated
  !> unbinds the field. Sections work: t(1:im, 1:jm, :) skips a halo, and t(:, :, lm:1:-1) turns a bottom-first array.
  !> `memory` is COLPHYS_DEVICE for an address on the GPU. `unchanging` promises that the values stay, so that they go
  !> to the GPU only once.
  integer function bind_real64_2d(self, name, a, memory, unchanging) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: name
    real(c_double), pointer, intent(in) :: a(:, :)
    integer, intent(in), optional :: memory
    logical, intent(in), optional :: unchanging
    integer :: l(2), n(2)
    if (.not. associated(a)) status = self%unbind(name)
    if (.not. associated(a)) return
    l = lbound(a); n = min(l + 1, ubound(a))
    status = bind_array(self, name, COLPHYS_FLOAT64, shape(a), memory, unchanging, &
        [c_loc(a(l(1), l(2))), c_loc(a(n(1), l(2))), c_loc(a(l(1), n(2)))])
  end function

  integer function bind_real64_3d(self, name, a, memory, unchanging) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: name
    real(c_double), pointer, intent(in) :: a(:, :, :)
    integer, intent(in), optional :: memory
    logical, intent(in), optional :: unchanging
    integer :: l(3), n(3)
    if (.not. associated(a)) status = self%unbind(name)
    if (.not. associated(a)) return
    l = lbound(a); n = min(l + 1, ubound(a))
    status = bind_array(self, name, COLPHYS_FLOAT64, shape(a), memory, unchanging, &
        [c_loc(a(l(1), l(2), l(3))), c_loc(a(n(1), l(2), l(3))), c_loc(a(l(1), n(2), l(3))), &
         c_loc(a(l(1), l(2), n(3)))])
  end function

  integer function bind_real64_4d(self, name, a, memory, unchanging) result(status)
    class(colphys_handle), intent(inout) :: self
    character(*), intent(in) :: name
    real(c_double), pointer, intent(in) :: a(:, :, :, :)
    integer, intent(in), optional :: memory
    logical, intent(in), optional :: unchanging
    integer :: l(4), n(4)
    if (.not. associated(a)) status = self%unbind(name)
    if (.not. associated(a)) return
    l = lbound(a); n = min(l + 1, ubound(a))
    status = bind_array(self, name, COLPHYS_FLOAT64, shape(a), memory, unchanging, &
        [c_loc(a(l(1), l(2), l(3), l(4))), c_loc(a(n(1), l(2), l(3), l(4))), &
         c_loc(a(l(1), n(2), l(3), l(4))), c_loc(a(l(1), l(2), n(3), l(4))), &
         c_loc(a(l(1), l(2), l(3), n(4)))])
  end function

end module
