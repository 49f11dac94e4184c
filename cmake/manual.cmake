# The target `manual`: man pages and shell completion, which tools/manual writes from the tables of options.
set(WICK_ZSH_FOLDER ${CMAKE_INSTALL_DATADIR}/zsh/site-functions CACHE STRING "Where zsh's completion goes")

file(GLOB writer_sources CONFIGURE_DEPENDS tools/manual/*.c)
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
	# The writer has to run here, so it is built apart, with this machine's own compiler and libraries.
	include(ExternalProject)
	set(native ${CMAKE_COMMAND} -E env --unset=CC --unset=CFLAGS --unset=LDFLAGS --unset=CMAKE_TOOLCHAIN_FILE
		--unset=PKG_CONFIG_LIBDIR --unset=PKG_CONFIG_SYSROOT_DIR ${CMAKE_COMMAND})
	set(writer ${PROJECT_BINARY_DIR}/native/write_manual)
	ExternalProject_Add(write_manual SOURCE_DIR ${PROJECT_SOURCE_DIR} BINARY_DIR native EXCLUDE_FROM_ALL ON
		CONFIGURE_COMMAND ${native} <SOURCE_DIR> -DCMAKE_BUILD_TYPE=None -DWICK_LTO=OFF
		BUILD_COMMAND ${native} --build . --target write_manual
		BUILD_ALWAYS ON BUILD_BYPRODUCTS ${writer} INSTALL_COMMAND "")
else()
	add_executable(write_manual EXCLUDE_FROM_ALL ${writer_sources})
	target_link_libraries(write_manual PRIVATE wick_cli)
	if(WICK_LTO)
		optimise_at_link_time(write_manual)
	endif()
	set(writer ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:write_manual>)
endif()

string(TIMESTAMP date %Y-%m-%d UTC) # SOURCE_DATE_EPOCH overrides it
set(manual ${PROJECT_BINARY_DIR}/manual)
file(MAKE_DIRECTORY ${manual})
add_custom_target(manual ALL
	COMMAND ${CMAKE_COMMAND} -E rm -rf man1 completion
	COMMAND ${writer} ${PROJECT_SOURCE_DIR}/tools/manual ${date}
	WORKING_DIRECTORY ${manual} VERBATIM)
add_dependencies(manual write_manual)

install(DIRECTORY ${manual}/man1 TYPE MAN)
install(FILES ${manual}/completion/perfwick DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${manual}/completion/_perfwick DESTINATION ${WICK_ZSH_FOLDER})
install(FILES ${manual}/completion/perfwick.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
