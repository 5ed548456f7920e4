// Goes through nvcc, but has no kernel.
int host_only(int value)
{
	return value + 1;
}
