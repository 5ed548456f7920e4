#include "cuda/gpu.h"

#include "cuda/jetpack.h"

/* clang-format off */
const struct gpu gpu_table[] = {
	{ "K10", 30 }, { "GTX 680", 30 }, { "GTX 770", 30 }, { "GeForce 810M", 30 },
	{ "GeForce 820M", 30 }, { "GT 630", 30 }, { "GT 640", 30 }, { "GT 640M", 30 },
	{ "GT 645M", 30 }, { "GT 650M", 30 }, { "GT 730", 30 }, { "GT 730M", 30 },
	{ "GT 740", 30 }, { "GT 740M", 30 }, { "GT 745A", 30 }, { "GT 745M", 30 },
	{ "GT 750M", 30 }, { "GT 755M", 30 }, { "GTX 645", 30 }, { "GTX 650", 30 },
	{ "GTX 650 Ti", 30 }, { "GTX 660", 30 }, { "GTX 660 Ti", 30 }, { "GTX 660M", 30 },
	{ "GTX 670", 30 }, { "GTX 670MX", 30 }, { "GTX 675MX", 30 }, { "GTX 680M", 30 },
	{ "GTX 680MX", 30 }, { "GTX 690", 30 }, { "GTX 760", 30 }, { "GTX 760 Ti", 30 },
	{ "GTX 760A", 30 }, { "GTX 765M", 30 }, { "GTX 770M", 30 }, { "GTX 780M", 30 },
	{ "GTX 860M", 30 }, { "GTX 870M", 30 }, { "GTX 880M", 30 }, { "GRID K1", 30 },
	{ "GRID K2", 30 }, { "GRID K340", 30 }, { "GRID K520", 30 }, { "NVS 510", 30 },
	{ "Quadro 410", 30 }, { "Quadro K1000M", 30 }, { "Quadro K1100M", 30 },
	{ "Quadro K2000", 30 }, { "Quadro K2000D", 30 }, { "Quadro K2000M", 30 },
	{ "Quadro K2100M", 30 }, { "Quadro K3000M", 30 }, { "Quadro K3100M", 30 },
	{ "Quadro K4000", 30 }, { "Quadro K4000M", 30 }, { "Quadro K4100M", 30 },
	{ "Quadro K420", 30 }, { "Quadro K4200", 30 }, { "Quadro K5000", 30 },
	{ "Quadro K5000M", 30 }, { "Quadro K500M", 30 }, { "Quadro K5100M", 30 },
	{ "Quadro K600", 30 }, { "K8", 30 },
	{ "Jetson TK1", 32 },
	{ "K20", 35 }, { "K40", 35 }, { "GTX 780", 35 }, { "GTX 780 Ti", 35 }, { "GTX TITAN", 35 },
	{ "K20m", 35 }, { "K20c", 35 }, { "K20Xm", 35 }, { "K40m", 35 }, { "K40c", 35 },
	{ "GT 720", 35 }, { "GeForce 710A", 35 }, { "GeForce 730A", 35 }, { "GeForce 805A", 35 },
	{ "GeForce 810A", 35 }, { "GeForce 825M", 35 }, { "GeForce 910M", 35 },
	{ "GeForce 920A", 35 }, { "GT 630", 35 }, { "GT 635", 35 }, { "GT 640", 35 },
	{ "GT 710", 35 }, { "GT 720M", 35 }, { "GT 730", 35 }, { "GT 730M", 35 },
	{ "GT 735M", 35 }, { "GT 740A", 35 }, { "GT 740M", 35 }, { "GTX TITAN Z", 35 },
	{ "Quadro K510M", 35 }, { "Quadro K5200", 35 }, { "Quadro K6000", 35 },
	{ "Quadro K610M", 35 }, { "K20s", 35 }, { "K40s", 35 }, { "K40st", 35 }, { "K40t", 35 },
	{ "GeForce 920M", 35 },
	{ "K80", 37 },
	{ "GTX 750", 50 }, { "GTX 750 Ti", 50 }, { "Quadro K620", 50 }, { "Quadro K2200", 50 },
	{ "M10", 50 }, { "EIZO Quadro MED-XN50LP", 50 }, { "GeForce 830A", 50 },
	{ "GeForce 830M", 50 }, { "GeForce 840A", 50 }, { "GeForce 840M", 50 },
	{ "GeForce 845M", 50 }, { "GeForce 920MX", 50 }, { "GeForce 930A", 50 },
	{ "GeForce 930M", 50 }, { "GeForce 930MX", 50 }, { "GeForce 940A", 50 },
	{ "GeForce 940M", 50 }, { "GeForce 940MX", 50 }, { "GeForce 945A", 50 },
	{ "GeForce 945M", 50 }, { "GeForce GPU", 50 }, { "GTX 745", 50 }, { "GTX 850A", 50 },
	{ "GTX 850M", 50 }, { "GTX 860M", 50 }, { "GTX 950A", 50 }, { "GTX 950M", 50 },
	{ "GTX 960A", 50 }, { "GTX 960M", 50 }, { "MX110", 50 }, { "MX130", 50 },
	{ "N15M-Q3", 50 }, { "NVS 810", 50 }, { "Quadro K1200", 50 }, { "Quadro K2200M", 50 },
	{ "Quadro K620M", 50 }, { "Quadro M1000M", 50 }, { "Quadro M1200", 50 },
	{ "Quadro M2000M", 50 }, { "Quadro M500M", 50 }, { "Quadro M520", 50 },
	{ "Quadro M600M", 50 }, { "Quadro M620", 50 },
	{ "GTX 750", 52 }, { "M40", 52 }, { "M60", 52 }, { "GTX 950", 52 }, { "GTX 960", 52 },
	{ "GTX 970", 52 }, { "GTX 980", 52 }, { "GTX 980 Ti", 52 }, { "GTX TITAN X", 52 },
	{ "Quadro M4000", 52 }, { "Quadro M6000", 52 }, { "EIZO Quadro MED-XN70", 52 },
	{ "EIZO Quadro MED-XN90", 52 }, { "GTX 965M", 52 }, { "GTX 970M", 52 }, { "GTX 980M", 52 },
	{ "Quadro M2000", 52 }, { "Quadro M2200", 52 }, { "Quadro M3000", 52 },
	{ "Quadro M3000M", 52 }, { "Quadro M4000M", 52 }, { "Quadro M5000", 52 },
	{ "Quadro M5000M", 52 }, { "Quadro M5500", 52 }, { "M4", 52 }, { "M6", 52 },
	{ "Jetson Nano", 53 }, { "Jetson TX1", 53 },
	{ "P100", 60 }, { "Quadro GP100", 60 },
	{ "P4", 61 }, { "P40", 61 }, { "GTX 1050", 61 }, { "GTX 1050 Ti", 61 }, { "GTX 1060", 61 },
	{ "GTX 1070", 61 }, { "GTX 1070 Ti", 61 }, { "GTX 1080", 61 }, { "GTX 1080 Ti", 61 },
	{ "TITAN X", 61 }, { "TITAN Xp", 61 }, { "Quadro P1000", 61 }, { "Quadro P2000", 61 },
	{ "Quadro P4000", 61 }, { "Quadro P5000", 61 }, { "Quadro P6000", 61 }, { "GT 1030", 61 },
	{ "Quadro P400", 61 }, { "Quadro P600", 61 }, { "Quadro P620", 61 },
	{ "Quadro P2200", 61 }, { "EIZO Quadro MED-XN31LP", 61 }, { "EIZO Quadro MED-XN51LP", 61 },
	{ "EIZO Quadro MED-XN71", 61 }, { "EIZO Quadro MED-XN72", 61 },
	{ "EIZO Quadro MED-XN91", 61 }, { "GT 1010", 61 }, { "MX150", 61 }, { "MX230", 61 },
	{ "MX250", 61 }, { "MX330", 61 }, { "MX350", 61 }, { "Matrox D-Series D1450", 61 },
	{ "Matrox D-Series D1480", 61 }, { "P104-100", 61 }, { "P104-101", 61 },
	{ "P106-090", 61 }, { "P106-100", 61 }, { "Quadro P3000", 61 }, { "Quadro P3200", 61 },
	{ "Quadro P4200", 61 }, { "Quadro P500", 61 }, { "Quadro P520", 61 },
	{ "Quadro P5200", 61 }, { "P6", 61 },
	{ "Jetson TX2", 62 },
	{ "V100", 70 }, { "TITAN V", 70 }, { "Quadro GV100", 70 }, { "V100S", 70 },
	{ "PG500-216", 70 }, { "PG503-216", 70 },
	{ "Jetson AGX Xavier", 72 }, { "Jetson Xavier NX", 72 }, { "Jetson Xavier", 72 },
	{ "T4", 75 }, { "GTX 1650", 75 }, { "GTX 1650 Ti", 75 }, { "GTX 1660", 75 },
	{ "GTX 1660 Ti", 75 }, { "RTX 2060", 75 }, { "RTX 2070", 75 }, { "RTX 2080", 75 },
	{ "RTX 2080 Ti", 75 }, { "TITAN RTX", 75 }, { "T400", 75 }, { "T600", 75 },
	{ "T1000", 75 }, { "Quadro RTX 4000", 75 }, { "Quadro RTX 5000", 75 },
	{ "Quadro RTX 6000", 75 }, { "Quadro RTX 8000", 75 }, { "T4G", 75 }, { "T500", 75 },
	{ "T1200", 75 }, { "T2000", 75 }, { "GTX 1630", 75 }, { "Quadro RTX 3000", 75 },
	{ "CMP 30HX", 75 }, { "CMP 40HX", 75 }, { "CMP 50HX", 75 }, { "DGX Display", 75 },
	{ "MX450", 75 }, { "MX550", 75 }, { "Matrox D-Series D2450", 75 },
	{ "Matrox D-Series D2480", 75 }, { "Quadro T1000", 75 }, { "Quadro T2000", 75 },
	{ "T400E", 75 }, { "T550", 75 },
	{ "A100", 80 }, { "A30", 80 }, { "A800", 80 }, { "AX800", 80 }, { "PG506-232", 80 },
	{ "PG509-210", 80 },
	{ "A2", 86 }, { "A10", 86 }, { "A10G", 86 }, { "A16", 86 }, { "A40", 86 },
	{ "RTX 3050", 86 }, { "RTX 3050 Ti", 86 }, { "RTX 3060", 86 }, { "RTX 3060 Ti", 86 },
	{ "RTX 3070", 86 }, { "RTX 3070 Ti", 86 }, { "RTX 3080", 86 }, { "RTX 3080 Ti", 86 },
	{ "RTX 3090", 86 }, { "RTX 3090 Ti", 86 }, { "RTX A2000", 86 }, { "RTX A4000", 86 },
	{ "RTX A5000", 86 }, { "RTX A6000", 86 }, { "A10M", 86 }, { "RTX A400", 86 },
	{ "RTX A500", 86 }, { "RTX A1000", 86 }, { "RTX A3000", 86 }, { "RTX A4500", 86 },
	{ "RTX A5500", 86 }, { "CMP 70HX", 86 }, { "CMP 90HX", 86 }, { "MX570", 86 },
	{ "MX570 A", 86 }, { "RTX 2050", 86 }, { "RTX A4000H", 86 },
	{ "Jetson AGX Orin", 87 }, { "Jetson Orin NX", 87 }, { "Jetson Orin Nano", 87 },
	{ "Jetson Orin", 87 },
	{ "L4", 89 }, { "L20", 89 }, { "L40", 89 }, { "L40S", 89 }, { "RTX 4050", 89 },
	{ "RTX 4060", 89 }, { "RTX 4060 Ti", 89 }, { "RTX 4070", 89 }, { "RTX 4070 Ti", 89 },
	{ "RTX 4080", 89 }, { "RTX 4090", 89 }, { "RTX 2000 Ada", 89 }, { "RTX 4000 Ada", 89 },
	{ "RTX 4500 Ada", 89 }, { "RTX 5000 Ada", 89 }, { "RTX 6000 Ada", 89 }, { "L2", 89 },
	{ "RTX 500 Ada", 89 }, { "RTX 1000 Ada", 89 }, { "RTX 3000 Ada", 89 },
	{ "RTX 3500 Ada", 89 }, { "RTX 5880 Ada", 89 }, { "RTX 3050 A", 89 },
	{ "RTX 2000E Ada", 89 }, { "RTX 4000 SFF Ada", 89 },
	{ "H100", 90 }, { "H200", 90 }, { "GH200", 90 }, { "H800", 90 }, { "H20", 90 },
	{ "B200", 100 }, { "GB200", 100 }, { "B100", 100 }, { "DRIVE P2021", 100 },
	{ "B300", 103 }, { "GB300", 103 },
	{ "Rubin", 107 }, { "VR200", 107 },
	{ "Jetson AGX Thor", 110 }, { "Jetson T4000", 110 }, { "Jetson T5000", 110 },
	{ "Jetson Thor", 110 },
	{ "RTX 5050", 120 }, { "RTX 5060", 120 }, { "RTX 5060 Ti", 120 }, { "RTX 5070", 120 },
	{ "RTX 5070 Ti", 120 }, { "RTX 5080", 120 }, { "RTX 5090", 120 },
	{ "RTX PRO 2000 Blackwell", 120 }, { "RTX PRO 4000 Blackwell", 120 },
	{ "RTX PRO 4500 Blackwell", 120 }, { "RTX PRO 5000 Blackwell", 120 },
	{ "RTX PRO 6000 Blackwell", 120 }, { "RTX PRO 2000", 120 }, { "RTX PRO 4000", 120 },
	{ "RTX PRO 4500", 120 }, { "RTX PRO 5000", 120 }, { "RTX PRO 6000", 120 },
	{ "RTX 6000D", 120 }, { "RTX PRO 1000 Blackwell", 120 }, { "RTX PRO 3000 Blackwell", 120 },
	{ "RTX PRO 500 Blackwell", 120 }, { "RTX PRO 5000 72GB Blackwell", 120 },
	{ "RTX PRO 1000", 120 }, { "RTX PRO 3000", 120 }, { "RTX PRO 500", 120 },
	{ "GB10", 121 }, { "DGX Spark", 121 }, { "RTX Spark", 121 },
};
/* clang-format on */

const size_t gpu_count = COUNT_OF(gpu_table);

bool gpu_needs_arm(const char *name, unsigned sm)
{
	static const char *const superchips[] = { "GH200", "GB200", "GB300",
						  "VR200", "GB10",  "DGX Spark" };

	for (size_t i = 0; i < COUNT_OF(superchips); i++)
		if (strcasestr(name, superchips[i]))
			return true;
	return jetson_usual_cuda(sm);
}

/* Data-centre boards are named by one or two letters and a number; the T400 to T2000 are not such.
 */
static bool is_data_centre(const char *name)
{
	size_t letters = strcspn(name, "0123456789");

	if (!letters || letters > 2 || !name[letters] || strchr(name, ' ') ||
	    starts_with(name, "MX"))
		return false;
	return name[0] != 'T' || !is_digit(name[2]);
}

const char *gpu_brands(const char *name)
{
	skip_prefix(&name, "NVIDIA ");
	if (strstr(name, "TITAN"))
		return "titan titanrtx";
	if (starts_with(name, "Quadro"))
		return "quadro quadrortx";
	/* The professional RTX cards have a letter, "PRO" or "Ada" in their names. */
	if (starts_with(name, "RTX ") &&
	    (!is_digit(name[4]) || strstr(name, "Ada") || strstr(name, "6000")))
		return "nvidiartx";
	if (starts_with(name, "GeForce") || starts_with(name, "RTX ") ||
	    starts_with(name, "GTX ") || starts_with(name, "GT ") || starts_with(name, "MX"))
		return "geforce geforcertx";
	skip_prefix(&name, "Tesla ");
	return is_data_centre(name) ? "tesla nvidia" : NULL;
}

unsigned gpu_sm_of_pci_device(unsigned device)
{
	static const struct {
		unsigned first, last, sm;
	} chips[] = {
		{ 0x102d, 0x102d, 37 },	 { 0x0fc0, 0x0fff, 30 },  { 0x1000, 0x103f, 35 },
		{ 0x1180, 0x11ff, 30 },	 { 0x1280, 0x12bf, 35 },  { 0x1340, 0x13bf, 50 },
		{ 0x13c0, 0x143f, 52 },	 { 0x15f0, 0x15ff, 60 },  { 0x1617, 0x1667, 52 },
		{ 0x174d, 0x17bf, 50 },	 { 0x17c0, 0x17ff, 52 },  { 0x1b00, 0x1d7f, 61 },
		{ 0x1d80, 0x1dff, 70 },	 { 0x1e00, 0x1fff, 75 },  { 0x2080, 0x20ff, 80 },
		{ 0x2180, 0x21ff, 75 },	 { 0x2200, 0x227f, 86 },  { 0x2300, 0x237f, 90 },
		{ 0x2400, 0x25ff, 86 },	 { 0x2680, 0x28ff, 89 },  { 0x2900, 0x297f, 100 },
		{ 0x2b80, 0x2dff, 120 }, { 0x2f00, 0x2f7f, 120 },
	};

	for (size_t i = 0; i < COUNT_OF(chips); i++)
		if (device >= chips[i].first && device <= chips[i].last)
			return chips[i].sm;
	return 0;
}
