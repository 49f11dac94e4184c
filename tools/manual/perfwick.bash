# Completes perfwick's command line in bash, with the package bash-completion.
# shellcheck shell=bash
#
# The build adds two tables. _perfwick_scripts has a script for each kind of value, which lists it.
# _perfwick_table has, after "COMMAND:", its commands, its options, its operands' value and each option's.
declare -gA _perfwick_scripts _perfwick_table

# Offers those of the lines on standard input that start with the current word, after a start that is kept.
# They may come from a recording, so they must never be expanded, as compgen -W would.
_perfwick_offer() {
	local kept=$1 line
	while IFS= read -r line; do
		if [[ $line == *[![:alnum:]_.,:/=+@-]* ]]; then printf -v line %q "$line"; fi
		if [[ $kept$line == "$cur"* ]]; then COMPREPLY+=("$kept$line"); fi
	done
}

# usage: _perfwick_value file | folder | word NAME | list NAME
_perfwick_value() {
	local kept="" program=${words[0]/#\~\//$HOME/}
	case $1 in
	file) _filedir ;;
	folder) _filedir -d ;;
	list | word)
		if [[ $1 == list && $cur =~ ^(.*,)?[+-]? ]]; then kept=${BASH_REMATCH[0]}; fi
		_perfwick_offer "$kept" < <(sh -c "${_perfwick_scripts[$2]}" "$program" "$input" 2>/dev/null </dev/null)
		# Bash replaces only what follows the last of these.
		if [[ $cur =~ ^.*[:=] && $COMP_WORDBREAKS == *"${BASH_REMATCH[0]: -1}"* ]]; then
			COMPREPLY=("${COMPREPLY[@]#"${BASH_REMATCH[0]}"}")
		fi
		;;
	esac
}

# The words from this one on are another program's command line. COMP_WORDS is cut at : and = too.
_perfwick_program() {
	local before offset=0
	printf -v before %s "${words[@]:0:$1}"
	for (( ; ${#before} && offset < COMP_CWORD; offset++)); do before=${before:${#COMP_WORDS[offset]}}; done
	_command_offset "$offset"
}

_perfwick() {
	# shellcheck disable=SC2034 # _init_completion sets prev
	local cur prev words cword command=perfwick input=perf.data i word how="" kind name
	_init_completion -n := || return
	for ((i = 1; i < cword; i++)); do
		word=${words[i]}
		if [[ $how == needed || ($how == optional && $word != -*) ]]; then
			if [[ ${words[i - 1]} == @(-i|--input) ]]; then input=${word/#\~\//$HOME/}; fi
			how=""
		elif [[ ${_perfwick_table[$command:commands]} == *" $word"?( *) ]]; then
			command+=" $word"
		elif [[ ${_perfwick_table[$command:operands]} == program && $word == @(--|[!-]*) ]]; then
			if [[ $word == -- ]]; then ((i++)); fi
			_perfwick_program "$i"
			return
		else
			if [[ $word == --input=* ]]; then input=${word#*=}; fi
			# Of several letters, the last may take the next word, unless an earlier one takes the rest.
			while [[ $word == -[!-]?* && ! ${_perfwick_table[$command:${word:0:2}]-} ]]; do word=-${word:2}; done
			read -r how kind name <<<"${_perfwick_table[$command:$word]-}"
			if [[ $word != -* ]]; then how=""; fi
		fi
	done

	if [[ $how == needed || ($how == optional && $cur != -*) ]]; then
		_perfwick_value "$kind" "$name"
	elif [[ $cur == --*=* ]]; then
		read -r how kind name <<<"${_perfwick_table[$command:${cur%%=*}]-}"
		cur=${cur#*=}
		_perfwick_value "$kind" "$name"
	elif [[ $cur == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W "${_perfwick_table[$command:options]}" -- "$cur")
	else
		read -r kind name <<<"${_perfwick_table[$command:operands]}"
		mapfile -t COMPREPLY < <(compgen -W "${_perfwick_table[$command:commands]}" -- "$cur")
		if [[ $kind != program ]]; then
			_perfwick_value "$kind" "$name"
		elif ((${#COMPREPLY[@]} == 0)); then
			_perfwick_program "$cword"
		fi
	fi
}

complete -F _perfwick perfwick
