
# Above, _hwpgo_verbs prints VERB:SUMMARY, and _hwpgo_options_VERB NAME:LETTER:VALUE:CHOICES:HELP.
# Where nothing is offered, bash itself completes file names.

_hwpgo_offer() {
	mapfile -t COMPREPLY < <(compgen "$@")
}

# _hwpgo_value WORD VALUE CHOICES
_hwpgo_value() {
	[[ $2 =~ FILE|PATH|BINARY|OLD$ ]] || compopt +o default 2>/dev/null
	[[ $2 != FOLDER ]] || compopt -o dirnames 2>/dev/null
	_hwpgo_offer -W "$3" -- "$1"
}

_hwpgo() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local verb=${COMP_WORDS[1]} name letter value choices names=
	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_hwpgo_value "$word" VERB "$(_hwpgo_verbs | cut -d: -f1) --help --version"
		return
	fi
	if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
		if [[ $verb == record && $previous == -- && $word != */* ]]; then
			_hwpgo_offer -c -- "$word"
		fi
		return
	fi
	declare -F "_hwpgo_options_$verb" >/dev/null || return 0

	# bash splits --name=value into three words.
	if [[ $word == = ]]; then
		word=
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	while IFS=: read -r name letter value choices _; do
		if [[ $value && ($previous == "--$name" || ($letter && $previous == "-$letter")) ]]; then
			_hwpgo_value "$word" "$value" "$choices"
			return
		fi
		names+=" --$name"
	done <<<"$("_hwpgo_options_$verb")"
	[[ $word != -* ]] || _hwpgo_offer -W "$names" -- "$word"
}

complete -o default -F _hwpgo hwpgo
