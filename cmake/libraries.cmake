# Makes the shared library libNAME from the C files in FOLDER, and installs it with a pkg-config file, as the
# component NAME, to which its headers belong too. FOLDER holds exports.map, its version script, and
# NAME.pc.in, which may use @way_to_prefix@ and @sanitizer_flags@. It gets only what it uses of wick_core.
# Tests that need what is not exported link with TARGET_objects.
function(add_public_library target name folder)
	file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
	add_library(${target}_objects OBJECT ${sources})
	set_target_properties(${target}_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
	target_include_directories(${target}_objects PUBLIC ${PROJECT_SOURCE_DIR}/include)
	target_link_libraries(${target}_objects PUBLIC wick_core)

	set(exports ${PROJECT_SOURCE_DIR}/${folder}/exports.map)
	add_library(${target} SHARED)
	set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} VERSION ${PROJECT_VERSION} SOVERSION 0
		LINK_DEPENDS ${exports})
	target_include_directories(${target} INTERFACE ${PROJECT_SOURCE_DIR}/include)
	target_link_libraries(${target} PRIVATE ${target}_objects)
	target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed
		LINKER:--gc-sections)
	if(NOT sanitize)
		target_link_options(${target} PRIVATE LINKER:--no-undefined)
	endif()
	if(WICK_LTO)
		optimise_at_link_time(${target} ${target}_objects)
	endif()
	add_dependencies(products ${target})

	# The file finds the prefix from where it lies, so that an installed tree can be moved.
	cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
		OUTPUT_VARIABLE way_to_prefix)
	# A program cannot load a library that was built with the sanitizers unless it has them too.
	list(JOIN sanitize " " sanitizer_flags)
	configure_file(${folder}/${name}.pc.in ${name}.pc @ONLY)
	install(TARGETS ${target} COMPONENT ${name})
	install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
		COMPONENT ${name})
endfunction()
