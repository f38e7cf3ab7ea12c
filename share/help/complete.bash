# Where nothing is offered, bash itself completes file names.

_hwpgo_offer() {
	mapfile -t COMPREPLY < <(compgen "$@")
}

# _hwpgo_value WORD KIND
_hwpgo_value() {
	[[ $2 == file ]] || compopt +o default 2>/dev/null
	case $2 in
	folder) compopt -o dirnames 2>/dev/null ;;
	choice*) _hwpgo_offer -W "${2#choice }" -- "$1" ;;
	esac
}

_hwpgo() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local verb=${COMP_WORDS[1]} kind
	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_hwpgo_value "$word" "choice $(_hwpgo_words '')"
		return
	fi
	if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
		if [[ $verb == record && $previous == -- && $word != */* ]]; then
			_hwpgo_offer -c -- "$word"
		fi
		return
	fi

	# bash splits --name=value into three words.
	if [[ $word == = ]]; then
		word=
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	kind=$(_hwpgo_value_kind "$verb" "$previous")
	if [[ $kind ]]; then
		_hwpgo_value "$word" "$kind"
	elif [[ $word == -* ]]; then
		_hwpgo_offer -W "$(_hwpgo_words "$verb")" -- "$word"
	fi
}

complete -o default -F _hwpgo hwpgo
