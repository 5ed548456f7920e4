#include "probe/setup.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/index.h"
#include "input/lines.h"

#define NVIDIA_VENDOR 0x10de
#define DISPLAY_CLASS 0x03
#define MAX_GPUS 64
#define LARGEST_FILE (16 * MIB)
/* Groups from here on are people's own, and are often named after them. */
#define FIRST_USER_GROUP 1000

struct reading {
	const char *root; /* what stands before /proc, /sys and /dev */
	struct setup *setup;
	struct arena *arena;
	struct arena scratch;
	name_list uuids; /* of the module's GPUs, which are not kept */
	size_t gpus_of_module;
};

static const char *path_in(struct reading *reading, const char *path)
{
	return arena_printf(&reading->scratch, "%s%s", reading->root, path);
}

/* NULL unless it is a regular file that can be read: a pipe there would never end. */
static const char *text_at(struct reading *reading, const char *folder, const char *name)
{
	const char *path = arena_printf(&reading->scratch, "%s%s", folder, name);
	SCOPED(text_deinit) struct text text = { 0 };
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) ||
	    !succeeded(text_read_file(path, LARGEST_FILE, &text)))
		return NULL;
	return arena_string(&reading->scratch, text_string(&text));
}

static bool exists(struct reading *reading, const char *path)
{
	return !access(path_in(reading, path), F_OK);
}

/* The caller frees the result with globfree(). */
static glob_t find(struct reading *reading, const char *pattern)
{
	glob_t found = { 0 };

	glob(path_in(reading, pattern), 0, NULL, &found);
	return found;
}

static enum knowledge says(const char *text, const char *part)
{
	return text && *text ? knowledge_of(strstr(text, part)) : NOT_KNOWN;
}

/* The rest of the line that starts "Model:"; or NULL. */
static const char *value_of(const char *text, const char *key, struct arena *arena)
{
	const char *at = text ? strstr(text, key) : NULL;

	if (!at)
		return NULL;
	at += strlen(key) + strspn(at + strlen(key), " \t");
	return *at && *at != '\n' ? arena_text(arena, at, MIN(strcspn(at, "\n"), 95)) : NULL;
}

static unsigned hexadecimal_at(struct reading *reading, const char *folder, const char *name)
{
	const char *text = text_at(reading, folder, name);

	return text ? (unsigned)strtoul(text, NULL, 16) : 0;
}

static const char *driver_of(struct reading *reading, const char *device)
{
	char target[PATH_MAX] = "";

	if (readlink(arena_printf(&reading->scratch, "%s/driver", device), target,
		     sizeof(target) - 1) <= 0)
		return NULL;
	return arena_string(reading->arena, label_of(base_name(target), 40).text);
}

/* The module and the PCI bus both know a GPU by its address. */
static void find_gpus(struct reading *reading)
{
	glob_t of_module = find(reading, "/proc/driver/nvidia/gpus/*"),
	       on_bus = find(reading, "/sys/bus/pci/devices/*");
	SCOPED(index_deinit) struct index addresses = { 0 };
	struct setup *setup = reading->setup;

	for (size_t i = 0; i < MIN(of_module.gl_pathc, MAX_GPUS); i++) {
		const char *information = text_at(reading, of_module.gl_pathv[i], "/information");

		if (!information)
			continue;
		index_text_item(&addresses, &setup->gpus, base_name(of_module.gl_pathv[i]))->model =
			value_of(information, "Model:", reading->arena);
		*vec_push(&reading->uuids) = value_of(information, "GPU UUID:", &reading->scratch);
		reading->gpus_of_module++;
	}
	for (size_t i = 0; i < on_bus.gl_pathc && setup->gpus.count < MAX_GPUS; i++) {
		const char *device = on_bus.gl_pathv[i];

		if (hexadecimal_at(reading, device, "/vendor") != NVIDIA_VENDOR ||
		    hexadecimal_at(reading, device, "/class") >> 16 != DISPLAY_CLASS)
			continue;

		struct installed_gpu *gpu =
			index_text_item(&addresses, &setup->gpus, base_name(device));
		gpu->pci_device = hexadecimal_at(reading, device, "/device") & 0xffff;
		gpu->held_by = driver_of(reading, device);
	}
	vec_freeze(&setup->gpus, reading->arena);
	globfree(&of_module);
	globfree(&on_bus);
}

static enum node_state state_of_node(struct reading *reading, const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return errno == ENOENT && exists(reading, "/dev") ? NODE_ABSENT : NODE_NOT_KNOWN;
	if (!faccessat(AT_FDCWD, path, R_OK | W_OK, AT_EACCESS))
		return NODE_USABLE;
	/* A cgroup's list of devices answers here as it would to open(). */
	if (errno != EACCES)
		return errno == EPERM ? NODE_REVOKED : NODE_NOT_KNOWN;

	const struct group *group = getgrgid(status.st_gid); // NOLINT(concurrency-mt-unsafe)
	if (group && status.st_gid && status.st_gid < FIRST_USER_GROUP &&
	    (status.st_mode & S_IWGRP))
		reading->setup->node_group = arena_string(reading->arena, group->gr_name);
	return NODE_FORBIDDEN;
}

static void find_nodes(struct reading *reading)
{
	glob_t of_gpus = find(reading, "/dev/nvidia[0-9]*");
	enum node_state *nodes = reading->setup->nodes;

	nodes[NODE_CONTROL] = state_of_node(reading, path_in(reading, "/dev/nvidiactl"));
	nodes[NODE_UVM] = state_of_node(reading, path_in(reading, "/dev/nvidia-uvm"));
	nodes[NODE_GPU] = state_of_node(
		reading, of_gpus.gl_pathc ? of_gpus.gl_pathv[0] : path_in(reading, "/dev/nvidia0"));
	for (size_t i = 1; i < of_gpus.gl_pathc && nodes[NODE_GPU] != NODE_USABLE; i++)
		nodes[NODE_GPU] = state_of_node(reading, of_gpus.gl_pathv[i]);
	globfree(&of_gpus);
}

static void read_modules(struct reading *reading, struct machine *machine)
{
	const char *version = text_at(reading, reading->root, "/proc/driver/nvidia/version");
	const char *modules = text_at(reading, reading->root, "/proc/modules");
	const char *hmm_is_off = text_at(reading, reading->root,
					 "/sys/module/nvidia_uvm/parameters/uvm_disable_hmm");
	struct label number = kernel_module_number(version ? version : "");
	enum knowledge *facts = reading->setup->facts;
	struct utsname kernel;

	modules = modules && strstr(modules, " Live ") ?
			  arena_printf(&reading->scratch, "\n%s", modules) :
			  NULL;
	facts[SETUP_MODULE_LOADED] = number.text[0] || exists(reading, "/sys/module/nvidia") ?
					     KNOWN_TRUE :
					     says(modules, "\nnvidia ");
	facts[SETUP_UVM_LOADED] = exists(reading, "/sys/module/nvidia_uvm") ?
					  KNOWN_TRUE :
					  says(modules, "\nnvidia_uvm ");
	facts[SETUP_UVM_USES_HMM] = hmm_is_off && *hmm_is_off && strchr("NY", *hmm_is_off) ?
					    knowledge_of(*hmm_is_off == 'N') :
					    NOT_KNOWN;
	if (number.text[0]) {
		machine->kernel_module = arena_string(reading->arena, number.text);
		facts[SETUP_MODULE_OPEN] = says(version, "Open Kernel Module");
	}
	if (!reading->setup->gpus.count || setup_has(reading->setup, SETUP_MODULE_LOADED) ||
	    uname(&kernel))
		return;

	/* Debian calls it nvidia-current.ko. */
	const char *installed = text_at(
		reading, path_in(reading, label_printf("/lib/modules/%s", kernel.release).text),
		"/modules.dep");
	const char *lockdown = text_at(reading, reading->root, "/sys/kernel/security/lockdown");

	facts[SETUP_MODULE_INSTALLED] =
		MAX(says(installed, "/nvidia.ko"), says(installed, "/nvidia-current"));
	facts[SETUP_KERNEL_LOCKED_DOWN] = lockdown && strchr(lockdown, '[') ?
						  knowledge_of(!strstr(lockdown, "[none]")) :
						  NOT_KNOWN;
}

static enum knowledge names_gpu(const struct reading *reading, const char *entry)
{
	bool knows_all = reading->uuids.count;
	unsigned index;

	if (skip_number(&(const char *){ entry }, &index))
		return reading->gpus_of_module ? knowledge_of(index < reading->gpus_of_module) :
						 NOT_KNOWN;
	if (!starts_with(entry, "GPU-"))
		return starts_with(entry, "MIG-") ? NOT_KNOWN : KNOWN_FALSE;
	vec_each(uuid, &reading->uuids) {
		if (*uuid && starts_with(*uuid, entry))
			return KNOWN_TRUE;
		knows_all &= *uuid && !strchr(*uuid, '?');
	}
	return knows_all ? KNOWN_FALSE : NOT_KNOWN;
}

/* CUDA takes the entries before the first that names no GPU. */
static void read_visible_devices(struct reading *reading, const char *variable,
				 struct machine *machine)
{
	SCOPED(index_deinit) struct index seen = { 0 };
	SCOPED(text_deinit) struct text kept = { 0 };
	enum knowledge *facts = reading->setup->facts;
	bool has_ended = false;

	facts[SETUP_DEVICES_REPEATED] = KNOWN_FALSE;
	for (char *rest = arena_string(&reading->scratch, variable), *entry;
	     (entry = strsep(&rest, ","));) {
		enum knowledge is_gpu = names_gpu(reading, entry = trim(entry));
		bool is_uuid = starts_with(entry, "GPU-") || starts_with(entry, "MIG-");

		if (!seen.keys.count && is_gpu)
			facts[SETUP_DEVICES_HIDDEN] = knowledge_of(is_gpu == KNOWN_FALSE);
		has_ended |= is_gpu == KNOWN_FALSE;
		if (!index_add_text(&seen, entry, NULL) && !has_ended)
			facts[SETUP_DEVICES_REPEATED] = KNOWN_TRUE;
		text_printf(&kept, is_uuid ? "%.4s...%s" : "%.20s%s", entry, rest ? "," : "");
	}
	machine->visible_devices = arena_string(reading->arena, text_string(&kept));
}

void setup_read(struct machine *machine)
{
	const char *root = getenv("FATSCAN_MACHINE_ROOT"),
		   *visible = getenv("CUDA_VISIBLE_DEVICES");
	struct reading reading = { root ? root : "", &machine->setup, &machine->arena };
	glob_t switches = find(&reading, "/proc/driver/nvidia-nvswitch/devices/*");
	enum knowledge *facts = machine->setup.facts;
	struct rlimit limit;

	find_gpus(&reading);
	find_nodes(&reading);
	read_modules(&reading, machine);
	if (visible)
		read_visible_devices(&reading, visible, machine);
	facts[SETUP_NVSWITCH] = knowledge_of(switches.gl_pathc);
	facts[SETUP_CONTAINER] = exists(&reading, "/.dockerenv") ||
						 exists(&reading, "/run/.containerenv") ||
						 exists(&reading, "/.singularity.d") ?
					 KNOWN_TRUE :
					 NOT_KNOWN;
	facts[SETUP_WSL] = knowledge_of(exists(&reading, "/dev/dxg") &&
					exists(&reading, "/usr/lib/wsl/lib/libcuda.so.1"));
	if (!getrlimit(RLIMIT_AS, &limit) && limit.rlim_cur != RLIM_INFINITY)
		machine->setup.address_limit = limit.rlim_cur;
	globfree(&switches);
	vec_deinit(&reading.uuids);
	arena_deinit(&reading.scratch);
}

struct label kernel_module_number(const char *text)
{
	const char *line = strstr(text, "NVRM");

	for (const char *at = line; at && *at && *at != '\n'; at++) {
		int size = (int)strspn(at, "0123456789.");

		if (at > line && at[-1] == ' ' && is_digit(*at) && memchr(at, '.', (size_t)size))
			return label_printf("%.*s", MIN(size, 20), at);
	}
	return (struct label){ 0 };
}
