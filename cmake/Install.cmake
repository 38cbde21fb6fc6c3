# Installs the libraries, their headers, and the package that find_package(FastSBD) reads.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(SBD_PACKAGE_DIR ${CMAKE_INSTALL_LIBDIR}/cmake/FastSBD)
configure_file(${CMAKE_CURRENT_LIST_DIR}/FastSBDConfig.cmake.in FastSBDConfig.cmake @ONLY)
write_basic_package_version_file(FastSBDConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS sbd sbd_io EXPORT FastSBDTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/sbd ${PROJECT_BINARY_DIR}/include/sbd TYPE INCLUDE)
install(EXPORT FastSBDTargets NAMESPACE sbd:: DESTINATION ${SBD_PACKAGE_DIR})
install(FILES ${PROJECT_BINARY_DIR}/FastSBDConfig.cmake ${PROJECT_BINARY_DIR}/FastSBDConfigVersion.cmake
  DESTINATION ${SBD_PACKAGE_DIR}
)
