/* write-fatbin WORDS... prints the containers that writer.h describes, for the shell's tests. */
#include <stdio.h>

#include "writer.h"

int main(int argc, char **argv)
{
	SCOPED(text_deinit) struct text words = { 0 };
	SCOPED(text_deinit) struct text bytes = { 0 };

	for (int i = 1; i < argc; i++)
		text_join(&words, " ", "%s", argv[i]);
	write_containers(text_string(&words), &bytes);
	return fwrite(bytes.data, 1, bytes.size, stdout) != bytes.size;
}
