# They need only perf's interface, so perf can load them too, which it could not with sanitizers.
foreach(name select-guest count-calls)
	add_library(${name} MODULE ${name}.c)
	set_target_properties(${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET default
		LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/dlfilters)
	target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
	target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
	target_compile_options(${name} PRIVATE -Wall -Wextra -Wconversion $<$<BOOL:${WICK_WERROR}>:-Werror>)
	add_dependencies(perfwick ${name})
	install(TARGETS ${name} DESTINATION ${plugin_folder})
endforeach()
