
# Above, _hwpgo_verbs prints VERB:SUMMARY, and _hwpgo_options_VERB NAME:LETTER:VALUE:CHOICES:HELP.

local -a specs
if ((CURRENT == 2)); then
	specs=(${(f)"$(_hwpgo_verbs)"})
	_describe verb specs || compadd -- --help --version
	return
fi

shift words
((CURRENT--))
(($+functions[_hwpgo_options_$words[1]])) || return 1

local name letter value choices help action
while IFS=: read -r name letter value choices help; do
	case $value in
	FOLDER) action='_files -/' ;;
	*FILE | *PATH | *BINARY | OLD) action=_files ;;
	*) action=${choices:+($choices)} ;;
	esac
	help="[${help//(#m)[\[\]:\\]/\\$MATCH}]${value:+:$value:${action:- }}"
	# "*" keeps offering an option, since many may be repeated.
	specs+=("*--$name${value:+=}$help" ${letter:+"*-$letter$help"})
done <<<"$(_hwpgo_options_$words[1])"

if [[ $words[1] == record ]]; then
	_arguments -S $specs '*:::command:_normal'
else
	_arguments -S $specs '*:file:_files'
fi
