# Turns on link-time optimisation for the given targets, if the toolchain has it.
function(optimise_at_link_time)
	if(NOT DEFINED CACHE{WICK_HAVE_LTO}) # the probe builds a project, so remember its answer
		include(CheckIPOSupported)
		check_ipo_supported(RESULT supported LANGUAGES C)
		set(WICK_HAVE_LTO ${supported} CACHE INTERNAL "")
	endif()
	set_target_properties(${ARGN} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${WICK_HAVE_LTO})
endfunction()
