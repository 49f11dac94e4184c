# The agent's systemd unit. It names the program by its path, and `cmake --install --prefix` may still change that.
install(CODE "set(bin \"${CMAKE_INSTALL_BINDIR}\")
	set(template \"${PROJECT_SOURCE_DIR}/contrib/perfwick-agent.service.in\")
	set(unit \"${PROJECT_BINARY_DIR}/perfwick-agent.service\")")
install(CODE [[
	cmake_path(ABSOLUTE_PATH bin BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" OUTPUT_VARIABLE CMAKE_INSTALL_FULL_BINDIR)
	configure_file("${template}" "${unit}" @ONLY)]])
install(FILES ${PROJECT_BINARY_DIR}/perfwick-agent.service DESTINATION lib/systemd/system)
