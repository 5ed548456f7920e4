/* A file's path without what changes from one build to the next, so that its old and new selves can
 * be paired. */
#pragma once

/*
 * @inner_path is below the directory or package that the user gave. Versions, Python tags, hashes
 * and the way to site-packages are dropped. The caller frees the result.
 */
char *path_key(const char *inner_path);
/* The same, with '*' for each part that was dropped. */
char *path_key_as_glob(const char *inner_path);
