include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/dbscan")

install(TARGETS dbscan EXPORT dbscan-targets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY cpp/include/dbscan TYPE INCLUDE)
install(EXPORT dbscan-targets NAMESPACE dbscan:: DESTINATION "${package_dir}")

write_basic_package_version_file(dbscan-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/dbscan-config.cmake "${PROJECT_BINARY_DIR}/dbscan-config-version.cmake"
        DESTINATION "${package_dir}")

install(FILES LICENSE third_party/licenses/nanoflann.txt third_party/licenses/xsimd.txt
        DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/licenses/dbscan")
