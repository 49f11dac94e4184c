#compdef perfwick
# Completes perfwick's command line in zsh.
#
# The build adds _perfwick_scripts, which has a script for each kind of value that lists it, and for each
# command a function __perfwick_COMMAND, which sets commands_here and calls _perfwick_command.

# usage: _perfwick_value nothing | file | folder | word NAME | list NAME
_perfwick_value() {
	local -a found expl suffix
	local input=${(Q)${opt_args[-i]:-${opt_args[--input]:-perf.data}}}
	case $1 in
	nothing) _message -e value 'a value' ;;
	file) _files ;;
	folder) _files -/ ;;
	list | word)
		if [[ $1 == list ]]; then
			compset -P '*,'
			compset -P '[+-]'
			suffix=(-q -S ,)
		fi
		found=(${(f)"$(sh -c $_perfwick_scripts[$2] $perfwick_path ${input/#\~\//$HOME/} 2>/dev/null </dev/null)"})
		_wanted $2 expl ${2//_/ } compadd $suffix -a found
		;;
	esac
}

# usage: _perfwick_command FUNCTION OPERANDS OPTION...
_perfwick_command() {
	local caller=$1 operands=$2 context state state_descr line
	local -A opt_args
	shift 2
	if [[ $operands != program ]] && ((!$#commands_here)); then
		[[ $operands == nothing ]] || set -- "$@" "*:operand: _perfwick_value $operands"
		_arguments -s -S : "$@"
		return
	fi

	_arguments -s -S : "$@" '(-)*:: :->rest' && return
	[[ $state == rest ]] || return
	if [[ $words[1] == -- ]] && ((CURRENT > 1)); then
		compset -n 2
		_normal
	elif ((CURRENT > 1 && $+functions[${caller}_$words[1]])); then
		${caller}_$words[1]
	elif ((CURRENT > 1)) || ! _describe command commands_here; then
		[[ $operands == program ]] && _normal
	fi
}

_perfwick() {
	local perfwick_path=${${(Q)words[1]}/#\~\//$HOME/}
	[[ $words[2] == help ]] && ((CURRENT > 2)) && compset -n 2
	__perfwick
}
