/*
 * A machine that has an NVIDIA GPU, and on which CUDA cannot use it. What its files show decides,
 * and cuInit's error only chooses among the causes that fit. A cure is printed, and never tried.
 */
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "cuda/gpu.h"
#include "faults/kind.h"

#define FIRST_GPU_OF_OPEN_MODULE 75
#define FIRST_GPU_WITHOUT_CLOSED_MODULE 100

static const struct machine *machine_of(const struct cause *cause)
{
	return cause->target ? cause->target->troubled : cause->stack->options->troubled;
}

static const struct setup *setup_of(const struct cause *cause)
{
	return &machine_of(cause)->setup;
}

static bool does_not_start(const struct machine *machine, struct fault *fault)
{
	fault->status = machine->state == MACHINE_FAILED ? machine->status : 0;
	return machine->state != MACHINE_READY;
}

static bool gives(const struct machine *machine, unsigned status, struct fault *fault)
{
	return does_not_start(machine, fault) && fault->status == status;
}

PRINTF_LIKE(2) static void say(const struct explainer *explainer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	AUTO(free) char *sentences = memory_vprintf(format, arguments);
	va_end(arguments);
	text_printf(explainer->text, "%s", sentences);
	explanation_set_status(explainer->ret, explainer->fault->status, 0);
}

/* @command may be NULL. */
static void cure(const struct proposer *proposer, const char *words, const char *command)
{
	propose(proposer,
		(struct fix){ FIX_MACHINE, .subject = arena_string(proposer->arena, words),
			      .command = arena_string(proposer->arena, command) });
}

/* The kernel module. */

static bool lacks_module(const struct machine *machine, struct fault *fault)
{
	const struct setup *setup = &machine->setup;
	bool is_bound = false;

	vec_each(gpu, &setup->gpus)
		is_bound |= gpu->model || same_text(gpu->held_by, "nvidia");
	return does_not_start(machine, fault) && !is_bound &&
	       !setup_has(setup, SETUP_MODULE_LOADED) && !setup_has(setup, SETUP_WSL);
}

static bool find_held_gpu(const struct machine *machine, struct fault *fault)
{
	vec_each(gpu, &machine->setup.gpus) {
		if (!gpu->held_by || same_text(gpu->held_by, "nvidia"))
			return false;
		fault->text = gpu->held_by;
	}
	return fault->text && does_not_start(machine, fault);
}

static void say_held_gpu(const struct explainer *explainer)
{
	say(explainer,
	    "The kernel has given the GPU to %s, and CUDA works only through NVIDIA's own driver.",
	    explainer->fault->text);
}

static void cure_held_gpu(const struct proposer *proposer)
{
	if (starts_with(proposer->fault->text, "vfio") ||
	    same_text(proposer->fault->text, "pci-stub"))
		cure(proposer,
		     "it is set aside for a virtual machine: run this there, or take the GPU out of that driver's ids and reboot",
		     NULL);
	else
		cure(proposer,
		     label_printf("install NVIDIA's driver, which blacklists %.20s, and reboot",
				  proposer->fault->text)
			     .text,
		     NULL);
}

static bool find_no_module(const struct machine *machine, struct fault *fault)
{
	return !find_held_gpu(machine, &(struct fault){ 0 }) && lacks_module(machine, fault);
}

static void say_no_module(const struct explainer *explainer)
{
	const struct setup *setup = setup_of(explainer->cause);
	const char *why = "";

	if (setup_lacks(setup, SETUP_MODULE_INSTALLED))
		why = " None is installed for the kernel that runs.";
	else if (setup_has(setup, SETUP_MODULE_INSTALLED) &&
		 setup_has(setup, SETUP_KERNEL_LOCKED_DOWN))
		why = " It is installed, but the kernel is locked down, as under Secure Boot, and takes only signed modules.";
	say(explainer,
	    "This machine has an NVIDIA GPU, but NVIDIA's kernel module is not loaded.%s", why);
}

static void cure_no_module(const struct proposer *proposer)
{
	const struct setup *setup = setup_of(proposer->cause);

	if (!setup_has(setup, SETUP_MODULE_INSTALLED))
		cure(proposer,
		     "install NVIDIA's driver for this kernel, with the kernel's headers, and reboot",
		     NULL);
	else if (setup_has(setup, SETUP_KERNEL_LOCKED_DOWN))
		cure(proposer,
		     "install your distribution's signed module, or enrol the key that signed this one with mokutil",
		     NULL);
	else
		cure(proposer, "load it; if that fails, dmesg says why", "sudo modprobe nvidia");
}

static bool find_wrong_module(const struct machine *machine, struct fault *fault)
{
	const struct setup *setup = &machine->setup;

	vec_each(gpu, &setup->gpus) {
		unsigned sm = gpu_sm_of_pci_device(gpu->pci_device);

		if (!sm ||
		    (setup_has(setup, SETUP_MODULE_OPEN) ? sm >= FIRST_GPU_OF_OPEN_MODULE :
							   sm < FIRST_GPU_WITHOUT_CLOSED_MODULE))
			return false;
	}
	return setup->gpus.count && setup->facts[SETUP_MODULE_OPEN] &&
	       does_not_start(machine, fault);
}

static void say_wrong_module(const struct explainer *explainer)
{
	say(explainer, "%s",
	    setup_has(setup_of(explainer->cause), SETUP_MODULE_OPEN) ?
		    "NVIDIA's open kernel module is loaded, and it drives no GPU older than Turing." :
		    "NVIDIA's proprietary kernel module is loaded, and Blackwell and later GPUs need the open one.");
}

static void cure_wrong_module(const struct proposer *proposer)
{
	cure(proposer,
	     setup_has(setup_of(proposer->cause), SETUP_MODULE_OPEN) ?
		     "install the driver's proprietary module, of branch 580 or older, and reboot" :
		     "install the driver's open module (nvidia-open), and reboot",
	     NULL);
}

/* The device nodes. */

static bool some_node_is(const struct machine *machine, enum node_state state)
{
	return machine->setup.nodes[NODE_CONTROL] == state ||
	       machine->setup.nodes[NODE_GPU] == state;
}

static bool find_no_nodes(const struct machine *machine, struct fault *fault)
{
	return !lacks_module(machine, fault) && !find_held_gpu(machine, &(struct fault){ 0 }) &&
	       !find_wrong_module(machine, fault) && does_not_start(machine, fault) &&
	       some_node_is(machine, NODE_ABSENT) && !setup_has(&machine->setup, SETUP_WSL);
}

static void say_no_nodes(const struct explainer *explainer)
{
	const struct setup *setup = setup_of(explainer->cause);

	say(explainer, "The machine has a GPU and its driver, but %s is not here%s.",
	    setup->nodes[NODE_CONTROL] == NODE_ABSENT ? "/dev/nvidiactl" : "/dev/nvidia0",
	    setup_has(setup, SETUP_CONTAINER) ?
		    ": this container was started without the GPU" :
		    ", as in a container or job that was started without the GPU");
}

static void cure_no_nodes(const struct proposer *proposer)
{
	cure(proposer,
	     "start the container with --gpus all, --device nvidia.com/gpu=all (CDI) or --nv",
	     NULL);
	if (!setup_has(setup_of(proposer->cause), SETUP_CONTAINER))
		cure(proposer, "on the host itself run nvidia-smi as root, which makes the nodes",
		     NULL);
}

static bool find_no_permission(const struct machine *machine, struct fault *fault)
{
	return does_not_start(machine, fault) && (some_node_is(machine, NODE_FORBIDDEN) ||
						  machine->setup.nodes[NODE_UVM] == NODE_FORBIDDEN);
}

static void say_no_permission(const struct explainer *explainer)
{
	say(explainer, "This user has no permission to open the GPU's device nodes, /dev/nvidia*.");
}

static void cure_no_permission(const struct proposer *proposer)
{
	const char *group = setup_of(proposer->cause)->node_group;

	if (group && is_letter(*group) &&
	    !group[strspn(group, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
		cure(proposer, label_printf("join the group %.32s, and log in again", group).text,
		     label_printf("sudo usermod -aG %.32s \"$USER\"", group).text);
	else
		cure(proposer,
		     "have the administrator give the nodes to a group of yours, or make them 0666",
		     NULL);
}

static bool find_revoked_nodes(const struct machine *machine, struct fault *fault)
{
	return does_not_start(machine, fault) && some_node_is(machine, NODE_REVOKED);
}

static void say_revoked_nodes(const struct explainer *explainer)
{
	say(explainer,
	    "The GPU's device nodes are here, but the kernel refuses them to this container or job. A container can lose them when systemd reloads.");
}

static void cure_revoked_nodes(const struct proposer *proposer)
{
	cure(proposer,
	     "start the container again, best with --device nvidia.com/gpu=all (CDI), which keeps them; in a cluster's job, ask for a GPU",
	     NULL);
}

/* libcuda. */

static bool find_no_libcuda(const struct machine *machine, struct fault *fault)
{
	/* A container without the GPU lacks both, for one reason. */
	return (machine->state == MACHINE_NO_DRIVER || machine->state == MACHINE_NOT_A_DRIVER) &&
	       setup_has(&machine->setup, SETUP_MODULE_LOADED) && !find_no_nodes(machine, fault) &&
	       (fault->status = CUDA_INSUFFICIENT_DRIVER);
}

static void say_no_libcuda(const struct explainer *explainer)
{
	const struct machine *machine = machine_of(explainer->cause);

	if (machine->load_error)
		say(explainer,
		    "NVIDIA's kernel module is loaded, but its library, libcuda.so.1, cannot be: %.200s.",
		    machine->load_error);
	else
		say(explainer,
		    "NVIDIA's kernel module is loaded, but the loader finds no libcuda.so.1 of the driver's.");
}

static void cure_no_library(const struct proposer *proposer)
{
	const struct machine *machine = machine_of(proposer->cause);

	if (!setup_has(&machine->setup, SETUP_CONTAINER))
		cure(proposer,
		     label_printf("install the libraries of driver %.20s",
				  machine->kernel_module ? machine->kernel_module : "that runs")
			     .text,
		     NULL);
	cure(proposer, "start a container with NVIDIA_DRIVER_CAPABILITIES=compute,utility", NULL);
}

static bool find_stub(const struct machine *machine, struct fault *fault)
{
	return gives(machine, CUDA_STUB_LIBRARY, fault);
}

static const char *libcuda_of(const struct cause *cause)
{
	return machine_of(cause)->libcuda ? machine_of(cause)->libcuda : "libcuda.so.1";
}

static void say_stub(const struct explainer *explainer)
{
	say(explainer,
	    "The loader finds the toolkit's stub of libcuda, %s, before the driver's. The stub is only for linking.",
	    libcuda_of(explainer->cause));
}

static void cure_by_library_path(const struct proposer *proposer)
{
	AUTO(free) char *folder = path_folder(libcuda_of(proposer->cause));
	bool is_on_path = setup_has(setup_of(proposer->cause), SETUP_LIBCUDA_ON_PATH);

	cure(proposer,
	     phrase_printf(is_on_path ? "take %.300s off LD_LIBRARY_PATH" :
					"take %.300s out of /etc/ld.so.conf.d, and run ldconfig",
			   folder)
		     .text,
	     NULL);
}

static bool libcuda_differs(const struct machine *machine, struct fault *fault)
{
	return (gives(machine, CUDA_DRIVER_MISMATCH, fault) ||
		gives(machine, CUDA_COMPAT_UNSUPPORTED, fault)) &&
	       machine->libcuda && machine->kernel_module && machine->driver.number[0] &&
	       !same_text(machine->driver.number, machine->kernel_module);
}

static bool find_foreign_libcuda(const struct machine *machine, struct fault *fault)
{
	return libcuda_differs(machine, fault) && !machine_has_systems_libcuda(machine);
}

static void say_foreign_libcuda(const struct explainer *explainer)
{
	const struct machine *machine = machine_of(explainer->cause);

	say(explainer,
	    "The loader takes libcuda %s, as from cuda-compat, before the driver's own. It does not run %s %s.",
	    machine->driver.number,
	    explainer->fault->status == CUDA_COMPAT_UNSUPPORTED ?
		    "on this kind of GPU with kernel module" :
		    "with kernel module",
	    machine->kernel_module);
}

static bool find_upgraded_driver(const struct machine *machine, struct fault *fault)
{
	return libcuda_differs(machine, fault) && machine_has_systems_libcuda(machine);
}

static void say_upgraded_driver(const struct explainer *explainer)
{
	const struct machine *machine = machine_of(explainer->cause);

	say(explainer, "The driver was changed to %s, and the kernel still runs the module of %s.",
	    machine->driver.number, machine->kernel_module);
}

static void cure_by_reboot(const struct proposer *proposer)
{
	cure(proposer, "reboot", NULL);
}

static bool find_linux_libcuda_in_wsl(const struct machine *machine, struct fault *fault)
{
	return gives(machine, CUDA_NO_DEVICE, fault) && setup_has(&machine->setup, SETUP_WSL) &&
	       machine->libcuda && !strstr(machine->libcuda, "/usr/lib/wsl/");
}

static void say_linux_libcuda_in_wsl(const struct explainer *explainer)
{
	say(explainer,
	    "Under WSL, only the libcuda of the Windows driver reaches the GPU, and the loader takes a Linux driver's: %s.",
	    libcuda_of(explainer->cause));
}

static void cure_linux_libcuda_in_wsl(const struct proposer *proposer)
{
	cure(proposer,
	     "remove the Linux driver's packages, or put the Windows driver's folder first",
	     "export LD_LIBRARY_PATH=/usr/lib/wsl/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}");
}

/* Without its PTX compiler, the driver loads what it would with JIT turned off. */
static void find_no_ptx_compiler(const struct stack *stack, const struct target *machine,
				 struct fault like, struct faults *faults)
{
	struct driver_start start = faults->start;
	SCOPED(faults_deinit) struct faults without = { 0 };

	if (!machine->troubled || !setup_lacks(&machine->troubled->setup, SETUP_PTX_COMPILER) ||
	    start.target.settings.disable_jit)
		return;
	start.target.settings.disable_jit = true;
	faults_with_start(stack, machine, start, &without);
	like.weight = WEIGHT_NOTE;
	like.status = CUDA_JIT_NOT_FOUND;
	vec_each(fault, &without.list)
		if (fault->reason == REASON_JIT_DISABLED)
			like.weight = MAX(like.weight, fault->weight);
	if (like.weight)
		*vec_push(&faults->list) = like;
}

static void say_no_ptx_compiler(const struct explainer *explainer)
{
	say(explainer,
	    "Some code must be compiled for this GPU as it loads, and the loader finds no libnvidia-ptxjitcompiler.so.1, the driver's compiler.");
}

/* This process. */

static bool find_hidden_devices(const struct machine *machine, struct fault *fault)
{
	return does_not_start(machine, fault) && machine->visible_devices &&
	       (setup_has(&machine->setup, SETUP_DEVICES_HIDDEN) ||
		setup_has(&machine->setup, SETUP_DEVICES_REPEATED));
}

static void say_hidden_devices(const struct explainer *explainer)
{
	say(explainer, "CUDA_VISIBLE_DEVICES=\"%.60s\" %s.",
	    machine_of(explainer->cause)->visible_devices,
	    setup_has(setup_of(explainer->cause), SETUP_DEVICES_HIDDEN) ?
		    "names none of this machine's GPUs, and so hides them all" :
		    "names a GPU twice, which CUDA refuses");
}

static void cure_hidden_devices(const struct proposer *proposer)
{
	cure(proposer, "unset the variable, or correct it", "unset CUDA_VISIBLE_DEVICES");
}

static bool find_address_limit(const struct machine *machine, struct fault *fault)
{
	return gives(machine, CUDA_OUT_OF_MEMORY, fault) && machine->setup.address_limit;
}

static void say_address_limit(const struct explainer *explainer)
{
	say(explainer,
	    "This process may have only %s of address space, and CUDA reserves far more, though it does not use it.",
	    words_size(setup_of(explainer->cause)->address_limit).text);
}

static void cure_address_limit(const struct proposer *proposer)
{
	cure(proposer, "lift that limit", "ulimit -v unlimited");
}

/* The rest of the driver. */

static bool lacks_uvm(const struct setup *setup)
{
	return setup_lacks(setup, SETUP_UVM_LOADED) || setup->nodes[NODE_UVM] == NODE_ABSENT;
}

static bool find_no_uvm(const struct machine *machine, struct fault *fault)
{
	return !find_no_nodes(machine, fault) && gives(machine, CUDA_UNKNOWN, fault) &&
	       setup_has(&machine->setup, SETUP_MODULE_LOADED) && lacks_uvm(&machine->setup);
}

static void say_no_uvm(const struct explainer *explainer)
{
	say(explainer, "CUDA needs the driver's second module, nvidia_uvm, %s.",
	    setup_lacks(setup_of(explainer->cause), SETUP_UVM_LOADED) ?
		    "which is not loaded" :
		    "whose node /dev/nvidia-uvm is not here");
}

static void cure_no_uvm(const struct proposer *proposer)
{
	if (setup_has(setup_of(proposer->cause), SETUP_CONTAINER))
		cure(proposer,
		     "run \"nvidia-modprobe -c 0 -u\" on the host, and start the container again with /dev/nvidia-uvm",
		     NULL);
	else
		cure(proposer,
		     "load the module and make its node; a container must be given that too",
		     "sudo nvidia-modprobe -c 0 -u");
}

static bool find_stuck_uvm(const struct machine *machine, struct fault *fault)
{
	return gives(machine, CUDA_UNKNOWN, fault) &&
	       setup_has(&machine->setup, SETUP_UVM_LOADED) &&
	       machine->setup.nodes[NODE_UVM] == NODE_USABLE;
}

static void say_stuck_uvm(const struct explainer *explainer)
{
	say(explainer,
	    "The module nvidia_uvm and its node are there, but CUDA does not start. It is often stuck after a suspend.");
}

static void cure_stuck_uvm(const struct proposer *proposer)
{
	cure(proposer, "stop what uses CUDA and load the module again, or reboot",
	     "sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm");
}

static bool find_hmm(const struct machine *machine, struct fault *fault)
{
	return gives(machine, CUDA_NOT_INITIALIZED, fault) &&
	       setup_has(&machine->setup, SETUP_UVM_USES_HMM);
}

static void say_hmm(const struct explainer *explainer)
{
	say(explainer,
	    "nvidia_uvm has heterogeneous memory management (HMM) turned on, and with some kernels CUDA then does not start.");
}

static void cure_hmm(const struct proposer *proposer)
{
	cure(proposer, "turn it off, and reboot",
	     "echo 'options nvidia_uvm uvm_disable_hmm=1' | sudo tee /etc/modprobe.d/nvidia-hmm.conf");
}

static bool find_no_fabric_manager(const struct machine *machine, struct fault *fault)
{
	return gives(machine, CUDA_SYSTEM_NOT_READY, fault) &&
	       setup_has(&machine->setup, SETUP_NVSWITCH);
}

static void say_no_fabric_manager(const struct explainer *explainer)
{
	say(explainer,
	    "This machine has NVSwitches, and CUDA waits for Fabric Manager to set them up.");
}

static void cure_no_fabric_manager(const struct proposer *proposer)
{
	cure(proposer, "install the Fabric Manager of the driver's very version, and start it",
	     "sudo systemctl enable --now nvidia-fabricmanager");
}

static bool find_compute_mode(const struct machine *machine, struct fault *fault)
{
	fault->status = CUDA_DEVICES_UNAVAILABLE;
	return setup_has(&machine->setup, SETUP_COMPUTE_TAKEN);
}

static void say_compute_mode(const struct explainer *explainer)
{
	say(explainer, "%s",
	    setup_has(setup_of(explainer->cause), SETUP_COMPUTE_PROHIBITED) ?
		    "The GPU's compute mode prohibits every CUDA program." :
		    "The GPU's compute mode allows one process, and another has it.");
}

static void cure_compute_mode(const struct proposer *proposer)
{
	if (!setup_has(setup_of(proposer->cause), SETUP_COMPUTE_PROHIBITED))
		cure(proposer, "wait for that process", NULL);
	cure(proposer, "have the administrator run \"nvidia-smi -c DEFAULT\"", NULL);
}

/* A machine with many idle GPUs can be slow to answer, and still work. */
static bool find_unexplained(const struct machine *machine, struct fault *fault)
{
	if (machine->state == MACHINE_HUNG)
		fault->weight = ANSWER_UNKNOWN;
	return does_not_start(machine, fault);
}

static void say_unexplained(const struct explainer *explainer)
{
	const struct machine *machine = machine_of(explainer->cause);
	const struct setup *setup = &machine->setup;
	SCOPED(vec_deinit) name_list sound = { 0 };
	SCOPED(text_deinit) struct text text = { 0 };

	if (setup_has(setup, SETUP_MODULE_LOADED))
		*vec_push(&sound) = "the kernel module is loaded";
	if (setup->nodes[NODE_CONTROL] == NODE_USABLE && setup->nodes[NODE_GPU] == NODE_USABLE)
		*vec_push(&sound) = "its nodes can be opened";
	if (machine->kernel_module && same_text(machine->driver.number, machine->kernel_module))
		*vec_push(&sound) = "libcuda is of its version";
	if (!machine->visible_devices || setup_lacks(setup, SETUP_DEVICES_HIDDEN))
		*vec_push(&sound) = "CUDA_VISIBLE_DEVICES hides nothing";
	add_names(&text, &(struct naming){ .most_named = SIZE_MAX }, &sound, sound.count, "");
	say(explainer, "%s, and the machine's files do not show why%s%s.",
	    machine->state == MACHINE_FAILED ? "CUDA does not start" :
					       words_machine_trouble(machine).text,
	    text.size ? ": " : "", text_string(&text));
}

static void cure_unexplained(const struct proposer *proposer)
{
	if (machine_of(proposer->cause)->state == MACHINE_HUNG)
		cure(proposer, "allow it more time with --timeout", NULL);
	else
		cure(proposer, "see what the driver has logged", "sudo dmesg | grep -i nvrm");
}

#define KIND(name, find, words, remedy)                                              \
	{                                                                            \
		name, STAGE_MACHINE, ANSWER_FAILS, .in_machine = find, .say = words, \
						   .propose = remedy                 \
	}

static const struct fault_kind kinds[] = {
	KIND("gpu-held", find_held_gpu, say_held_gpu, cure_held_gpu),
	KIND("no-kernel-module", find_no_module, say_no_module, cure_no_module),
	KIND("wrong-kernel-module", find_wrong_module, say_wrong_module, cure_wrong_module),
	KIND("no-device-nodes", find_no_nodes, say_no_nodes, cure_no_nodes),
	KIND("no-permission", find_no_permission, say_no_permission, cure_no_permission),
	KIND("devices-revoked", find_revoked_nodes, say_revoked_nodes, cure_revoked_nodes),
	KIND("no-libcuda", find_no_libcuda, say_no_libcuda, cure_no_library),
	KIND("stub-libcuda", find_stub, say_stub, cure_by_library_path),
	KIND("foreign-libcuda", find_foreign_libcuda, say_foreign_libcuda, cure_by_library_path),
	KIND("driver-upgraded", find_upgraded_driver, say_upgraded_driver, cure_by_reboot),
	KIND("wsl-libcuda", find_linux_libcuda_in_wsl, say_linux_libcuda_in_wsl,
	     cure_linux_libcuda_in_wsl),
	KIND("visible-devices", find_hidden_devices, say_hidden_devices, cure_hidden_devices),
	KIND("address-limit", find_address_limit, say_address_limit, cure_address_limit),
	KIND("no-uvm", find_no_uvm, say_no_uvm, cure_no_uvm),
	KIND("uvm-stuck", find_stuck_uvm, say_stuck_uvm, cure_stuck_uvm),
	KIND("uvm-hmm", find_hmm, say_hmm, cure_hmm),
	KIND("no-fabric-manager", find_no_fabric_manager, say_no_fabric_manager,
	     cure_no_fabric_manager),
	KIND("compute-mode", find_compute_mode, say_compute_mode, cure_compute_mode),
	{ "no-ptx-compiler", STAGE_MACHINE, ANSWER_FAILS, .in_answer = find_no_ptx_compiler,
	  .say = say_no_ptx_compiler, .propose = cure_no_library },
	{ "cuda-does-not-start", STAGE_UNEXPLAINED, ANSWER_FAILS, .in_machine = find_unexplained,
	  .say = say_unexplained, .propose = cure_unexplained },
};

FAMILY(machine_family, kinds);
