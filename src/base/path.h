/*
 * Paths as text; nothing here asks the file system. A path may lead into packages, each step into
 * one being marked by '!'. The caller frees each result.
 */
#pragma once

#include "base/text.h"

/* The length of the path without its last part and the separator before that. */
size_t path_folder_size(const char *path);
/* The path without its last part, but with the separator: "a/b/", "a.whl!" or "". */
char *path_folder(const char *path);
/* @name after @folder, which is as path_folder() gives it, with each "." and ".." resolved. */
char *path_join(const char *folder, const char *name);
/* A folder in the form that path_folder() gives, with each "." and ".." resolved. */
char *path_as_folder(const char *spelling);
/* Whether @path lies within the folder or package @outer. */
bool path_is_within(const char *path, const char *outer);
/* Whether one of the folders on the path has this name. */
bool path_has_folder(const char *path, const char *name);
#define GLOB_LETTERS "*?[\\"
/* A pattern may match the whole path, or any ending of it that starts a name. '*' crosses folders.
 */
bool path_matches(const char *glob, const char *path);
