# Completes perfwick's command line in fish.
#
# The build adds __perfwick_script_NAME for each kind of value, which lists it, and the rules of each command.
set -g __perfwick_commands

# Whether the cursor is among the options of this command.
function __perfwick_at
    set -l words (commandline -opc)
    contains -- -- $words; and return 1
    set -l found perfwick
    for word in $words[2..]
        contains -- "$found $word" $__perfwick_commands; and set found "$found $word"
    end
    test "$found" = "$argv"
end

# The recording that the command line names.
function __perfwick_input
    set -l input perf.data
    set -l previous
    for word in (commandline -opc | string replace -r '^--input=' -- '-i\n' | string split \n)
        contains -- "$previous" -i --input; and set input $word
        set previous $word
    end
    string replace -r '^~/' -- $HOME/ $input
end

# usage: __perfwick_value folder | program | word NAME | list NAME
function __perfwick_value -a kind name
    set -l typed (commandline -ct | string replace -r -- '^--[^=]*=' '')
    switch $kind
        case folder
            __fish_complete_directories "$typed" ''
        case program
            string match -q -- '-*' "$typed"; or complete -C "$typed"
            __fish_complete_path "$typed"
        case word list
            # Of the words that start with a dash, only script's fields are not options.
            string match -q -- '-*' "$typed"; and test $name != script_fields; and return
            set -l kept ''
            test $kind = list; and set kept (string match -r -- '^(?:.*,)?[+-]?' "$typed")
            set -l script __perfwick_script_$name
            set -l program (commandline -opc | string replace -r '^~/' -- $HOME/)[1]
            for word in (sh -c $$script $program (__perfwick_input) 2>/dev/null </dev/null)
                printf '%s\n' "$kept$word"
            end
    end
end

# What follows -- is another program's command line.
function __perfwick_rest
    set -l words (commandline -opc)
    set -l dashes (contains -i -- -- $words); or return
    set -e words[1..$dashes]
    complete -C (string join ' ' -- (string escape -- $words) "$(commandline -ct)")
end

complete -c perfwick -f -a '(__perfwick_rest)'
