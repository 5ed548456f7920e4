#!/usr/bin/env bats
# A machine that is set up wrongly. Each test starts from a sound H100, whose /proc, /sys and /dev are folders.
# shellcheck disable=SC2030,SC2031 # what a test exports is meant for it alone

load helper

DRIVER=580.178.04
CARD=machine/sys/bus/pci/devices/0000:00:06.0

# write PATH LINE...
write() {
	printf '%s\n' "${@:2}" | put /dev/stdin "$1"
}

# use_libcuda FOLDER VERSION: it comes first on the library path.
use_libcuda() {
	put "$BUILD/stand-in/libcuda.so.1" "$1/libcuda.so.$2"
	ln -s "libcuda.so.$2" "$1/libcuda.so.1"
	touch "$1/libnvidia-ptxjitcompiler.so.1"
	LD_LIBRARY_PATH=$PWD/$1
}

sound_h100() {
	write machine/proc/driver/nvidia/version "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  $DRIVER  Release Build"
	write machine/proc/driver/nvidia/gpus/0000:00:06.0/information $'Model: \t\t NVIDIA H100 80GB HBM3' $'GPU UUID: \t GPU-0123abcd-ef'
	write machine/proc/modules "nvidia_uvm 1896448 - - Live 0x0" "nvidia 14495744 - - Live 0x0"
	write $CARD/vendor 0x10de
	write $CARD/device 0x2330
	write $CARD/class 0x030200
	ln -s ../../drivers/nvidia $CARD/driver
	mkdir machine/dev && touch machine/dev/nvidia{ctl,0,-uvm}
	use_libcuda driver $DRIVER
	export STAND_IN_INIT=0 STAND_IN_VERSION=13000
	write-fatbin sm_90 >app.fatbin
}

without_driver() {
	rm -r machine/proc/driver machine/dev/* $CARD/driver
	write machine/proc/modules "ext4 1 - - Live 0x0"
	export STAND_IN_INIT=100
}

# is_blamed REASON WORDS...: alone, on the screen, in the JSON, by "machine", and by whoever is sent its file.
is_blamed() {
	gives 1 fatscan app.fatbin
	[[ $output == FAILS* ]]
	says "${@:2}"
	is "$(reasons app.fatbin)" "$1"
	gives 1 fatscan machine
	says "${@:2}"
	fatscan machine --json >machine.json || true
	is "$(jq -r '.answers[].causes[].reason' machine.json)" "$1"
	is "$(FATSCAN_MACHINE_ROOT=/nowhere reasons app.fatbin --machine machine.json)" "$1"
}

# with_facts JQ-UPDATE: the reasons for this machine, with some of its facts changed.
with_facts() {
	{ fatscan machine --json || true; } | jq ".machine |= ($1)" >changed.json
	reasons app.fatbin --machine changed.json
}

@test "a sound machine loads, and one without a GPU is a build machine, stub or not" {
	sound_h100
	gives 0 fatscan app.fatbin
	[[ $output == LOADS* ]]
	gives 0 fatscan machine
	rm -r machine
	STAND_IN_INIT=34 gives 0 fatscan app.fatbin
	STAND_IN_INIT=100 gives 0 fatscan machine
}

@test "CUDA_VISIBLE_DEVICES is blamed if it hides every GPU or repeats one, and a valid one never" {
	sound_h100
	for value in "" 1 -1 GPU-ffff; do
		CUDA_VISIBLE_DEVICES=$value STAND_IN_INIT=100 is_blamed visible-devices "unset CUDA_VISIBLE_DEVICES"
	done
	CUDA_VISIBLE_DEVICES=0,0 STAND_IN_INIT=101 is_blamed visible-devices twice
	for value in 0 0,7 GPU-0123; do
		is "$(CUDA_VISIBLE_DEVICES=$value STAND_IN_INIT=100 reasons app.fatbin)" cuda-does-not-start
	done
}

@test "a container without the GPU has one cause, though it lacks libcuda too" {
	sound_h100
	rm machine/dev/nvidia0
	STAND_IN_INIT=100 is_blamed no-device-nodes /dev/nvidia0 "--gpus all"
	rm machine/dev/*
	is "$(with_facts '.state = "no-driver"')" no-device-nodes
}

@test "nodes that this user may not open name their group, and those that the kernel refuses their container" {
	sound_h100
	export STAND_IN_INIT=100
	is "$(with_facts '.setup += {control_node: "forbidden", node_group: "video"}')" no-permission
	gives 1 fatscan machine changed.json
	says "usermod -aG video"
	is "$(with_facts '.setup.gpu_node = "revoked"')" devices-revoked
	chmod 0 machine/dev/nvidiactl
	local -a as_user=()
	((EUID)) || as_user=(setpriv --bounding-set "-dac_override,-dac_read_search")
	gives 1 "${as_user[@]}" fatscan app.fatbin
	says "no permission"
}

@test "nvidia_uvm may lack its node, not be loaded, or be stuck" {
	sound_h100
	export STAND_IN_INIT=999
	is_blamed uvm-stuck "rmmod nvidia_uvm"
	rm machine/dev/nvidia-uvm
	is_blamed no-uvm /dev/nvidia-uvm "nvidia-modprobe -c 0 -u"
	write machine/proc/modules "nvidia 14495744 - - Live 0x0"
	is_blamed no-uvm "not loaded"
}

@test "the module without its library, or libcuda without its PTX compiler where PTX is picked" {
	sound_h100
	is "$(with_facts '.state = "no-driver" | .libcuda = null')" no-libcuda
	is "$(with_facts '.setup.ptx_compiler = false')" ""
	write-fatbin compute_80 >app.fatbin
	gives 0 fatscan app.fatbin
	is "$(with_facts '.setup.ptx_compiler = false')" no-ptx-compiler
	gives 1 fatscan app.fatbin --machine changed.json
	says "(221)"
}

@test "a stub or another libcuda that comes first is taken off the path" {
	sound_h100
	use_libcuda stubs 1.0
	STAND_IN_INIT=34 is_blamed stub-libcuda "stubs/ off LD_LIBRARY_PATH"
	use_libcuda compat 580.95.05
	STAND_IN_INIT=803 is_blamed foreign-libcuda 580.95.05 "compat/ off LD_LIBRARY_PATH"
}

@test "the system's own libcuda of another version means an upgrade, and the software is judged for the new driver" {
	sound_h100
	use_libcuda new 590.48.01
	for error in 803 804; do
		is "$(STAND_IN_INIT=$error with_facts '.libcuda = "/usr/lib64/libcuda.so.590.48.01"')" driver-upgraded
	done
	gives 1 fatscan machine changed.json
	says reboot
	never_says cuda-compat
}

@test "a limit on address space" {
	sound_h100
	# A sanitizer cannot run under one.
	STAND_IN_INIT=2 gives 1 sh -c "ulimit -v 8000000 && exec '$BUILD/fatscan' app.fatbin"
	says "8.2 GB" "ulimit -v unlimited"
	is "$(STAND_IN_INIT=2 reasons app.fatbin)" cuda-does-not-start
}

@test "a GPU without NVIDIA's module is known by its PCI id, and each cause has its cure" {
	sound_h100
	without_driver
	write "machine/lib/modules/$(uname -r)/modules.dep" "kernel/fs/ext4.ko:"
	is_blamed no-kernel-module "None is installed" "9.0"
	write "machine/lib/modules/$(uname -r)/modules.dep" "updates/dkms/nvidia.ko.zst:"
	is_blamed no-kernel-module "modprobe nvidia"
	write machine/sys/kernel/security/lockdown "none [integrity] confidentiality"
	is_blamed no-kernel-module "Secure Boot" mokutil
	ln -s ../../drivers/nouveau $CARD/driver
	is_blamed gpu-held nouveau blacklists
	ln -sfn ../../drivers/vfio-pci $CARD/driver
	is_blamed gpu-held "virtual machine"
	write $CARD/device 0x7777
	gives 1 fatscan app.fatbin
	says "FAILS on this machine" vfio-pci
}

@test "the open module with Volta, and the proprietary one with Blackwell" {
	sound_h100
	rm -r machine/proc/driver/nvidia/gpus
	write-fatbin "sm_70 sm_120" >app.fatbin
	export STAND_IN_INIT=100
	write $CARD/device 0x1db4
	is_blamed wrong-kernel-module "older than Turing"
	write $CARD/device 0x2b85
	sed -i 's/Open Kernel Module for x86_64/x86_64 Kernel Module/' machine/proc/driver/nvidia/version
	is_blamed wrong-kernel-module nvidia-open
}

@test "error 3 is HMM only where that is turned on" {
	sound_h100
	export STAND_IN_INIT=3
	write machine/sys/module/nvidia_uvm/parameters/uvm_disable_hmm N
	is_blamed uvm-hmm uvm_disable_hmm=1
	write machine/sys/module/nvidia_uvm/parameters/uvm_disable_hmm Y
	is_blamed cuda-does-not-start "(3)"
}

@test "802 is Fabric Manager only where there are NVSwitches" {
	sound_h100
	export STAND_IN_INIT=802
	is_blamed cuda-does-not-start "do not show why" "its nodes can be opened" "libcuda is of its version"
	write machine/proc/driver/nvidia-nvswitch/devices/0000:05:00.0/information ""
	is_blamed no-fabric-manager nvidia-fabricmanager
}

@test "a Linux driver's libcuda under WSL" {
	sound_h100
	rm -r machine
	write machine/dev/dxg ""
	write machine/usr/lib/wsl/lib/libcuda.so.1 ""
	gives 0 fatscan app.fatbin
	STAND_IN_INIT=100 gives 1 fatscan app.fatbin
	says "Under WSL" /usr/lib/wsl/lib
}

@test "a compute mode that prohibits, or that is exclusive and taken" {
	sound_h100
	STAND_IN_MODE=2 is_blamed compute-mode prohibits "(46)"
	export STAND_IN_MODE=3 STAND_IN_EXCLUSIVE=$PWD/lock
	gives 0 fatscan app.fatbin
	gives 1 flock lock fatscan app.fatbin
	says "another has it"
}

@test "the software is judged too, so that one round of fixes will do" {
	sound_h100
	export STAND_IN_INIT=100 CUDA_VISIBLE_DEVICES=
	gives 1 fatscan app.fatbin
	says "Once that is mended, app.fatbin loads"
	write-fatbin sm_80 >app.fatbin
	is "$(reasons app.fatbin)" "visible-devices no-image"
	gives 1 fatscan app.fatbin
	says "unset CUDA_VISIBLE_DEVICES" "code=sm_90"
	never_says "Once that is mended"
}

@test "files that make no sense are not known, and are no cause" {
	sound_h100
	head -c 4096 /dev/zero | tr '\0' '\377' | tee machine/proc/modules $CARD/{device,class} >machine/proc/driver/nvidia/version
	rm machine/proc/driver/nvidia/gpus/*/information && mkfifo machine/proc/driver/nvidia/gpus/0000:00:06.0/information
	gives 0 fatscan app.fatbin
	is "$(query '.machine.setup | [.module_loaded, .uvm_loaded, .module_open]' machine)" "[null,null,null]"
	STAND_IN_INIT=999 gives 3 fatscan app.fatbin
}

@test "a machine file holds no UUID or user name, and a fleet's broken machine stands apart" {
	sound_h100
	fatscan machine --json >fleet.json
	HOME=$PWD CUDA_VISIBLE_DEVICES=GPU-0123abcd-ef STAND_IN_INIT=999 run fatscan machine --json
	never_says 0123abcd
	never_says "$PWD"
	echo "$output" >>fleet.json
	is "$(answers app.fatbin --machine fleet.json)" "loads fails"
}
