# Makes the shared library libNAME from the C files in FOLDER, and installs it with a pkg-config file.
# FOLDER holds exports.map, its version script, and NAME.pc.in. It gets only what it uses of wick_core.
function(add_public_library target name folder)
	file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
	set(exports ${PROJECT_SOURCE_DIR}/${folder}/exports.map)
	add_library(${target} SHARED ${sources})
	set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} VERSION ${PROJECT_VERSION} SOVERSION 0
		LINK_DEPENDS ${exports})
	target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include)
	target_link_libraries(${target} PRIVATE wick_core)
	target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed
		$<$<NOT:$<BOOL:${WICK_SANITIZE}>>:LINKER:--no-undefined>)
	if(WICK_LTO AND NOT WICK_SANITIZE)
		optimise_at_link_time(${target})
	endif()
	add_dependencies(products ${target})

	# The file finds the prefix from where it lies, so that an installed tree can be moved.
	cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
		OUTPUT_VARIABLE way_to_prefix)
	configure_file(${folder}/${name}.pc.in ${name}.pc @ONLY)
	install(TARGETS ${target})
	install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
