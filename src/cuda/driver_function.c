#include "cuda/driver_function.h"

/* Each name is followed by a space. */
/* clang-format off */
static const struct {
	unsigned cuda;
	const char *names;
} introduced[] = {
	{ VERSION(10, 2),
	  "cuDeviceGetNvSciSyncAttributes cuGraphExecHostNodeSetParams "
	  "cuGraphExecMemcpyNodeSetParams cuGraphExecMemsetNodeSetParams cuGraphExecUpdate "
	  "cuMemAddressFree cuMemAddressReserve cuMemCreate cuMemExportToShareableHandle "
	  "cuMemGetAccess cuMemGetAllocationGranularity cuMemGetAllocationPropertiesFromHandle "
	  "cuMemImportFromShareableHandle cuMemMap cuMemRelease cuMemSetAccess cuMemUnmap "
	  "cuOccupancyAvailableDynamicSMemPerBlock " },
	{ VERSION(11, 0),
	  "cuCtxResetPersistingL2Cache cuDevicePrimaryCtxRelease_v2 cuDevicePrimaryCtxReset_v2 "
	  "cuDevicePrimaryCtxSetFlags_v2 cuFuncGetModule cuGraphInstantiate_v2 "
	  "cuGraphKernelNodeCopyAttributes cuGraphKernelNodeGetAttribute "
	  "cuGraphKernelNodeSetAttribute cuIpcOpenMemHandle_v2 cuMemRetainAllocationHandle "
	  "cuStreamCopyAttributes cuStreamGetAttribute cuStreamSetAttribute " },
	{ VERSION(11, 1),
	  "cuArrayGetSparseProperties cuDeviceGetTexture1DLinearMaxWidth cuEventRecordWithFlags "
	  "cuGraphAddEventRecordNode cuGraphAddEventWaitNode cuGraphEventRecordNodeGetEvent "
	  "cuGraphEventRecordNodeSetEvent cuGraphEventWaitNodeGetEvent "
	  "cuGraphEventWaitNodeSetEvent cuGraphExecChildGraphNodeSetParams "
	  "cuGraphExecEventRecordNodeSetEvent cuGraphExecEventWaitNodeSetEvent cuGraphUpload "
	  "cuMemMapArrayAsync cuMipmappedArrayGetSparseProperties " },
	{ VERSION(11, 2),
	  "cuArrayGetPlane cuDeviceGetDefaultMemPool cuDeviceGetMemPool cuDeviceSetMemPool "
	  "cuGraphAddExternalSemaphoresSignalNode cuGraphAddExternalSemaphoresWaitNode "
	  "cuGraphExecExternalSemaphoresSignalNodeSetParams "
	  "cuGraphExecExternalSemaphoresWaitNodeSetParams "
	  "cuGraphExternalSemaphoresSignalNodeGetParams "
	  "cuGraphExternalSemaphoresSignalNodeSetParams "
	  "cuGraphExternalSemaphoresWaitNodeGetParams "
	  "cuGraphExternalSemaphoresWaitNodeSetParams cuMemAllocAsync cuMemAllocFromPoolAsync "
	  "cuMemFreeAsync cuMemPoolCreate cuMemPoolDestroy cuMemPoolExportPointer "
	  "cuMemPoolExportToShareableHandle cuMemPoolGetAccess cuMemPoolGetAttribute "
	  "cuMemPoolImportFromShareableHandle cuMemPoolImportPointer cuMemPoolSetAccess "
	  "cuMemPoolSetAttribute cuMemPoolTrimTo " },
	{ VERSION(11, 3),
	  "cuFlushGPUDirectRDMAWrites cuGetProcAddress cuGraphDebugDotPrint "
	  "cuGraphReleaseUserObject cuGraphRetainUserObject cuStreamGetCaptureInfo_v2 "
	  "cuStreamUpdateCaptureDependencies cuUserObjectCreate cuUserObjectRelease "
	  "cuUserObjectRetain " },
	{ VERSION(11, 4),
	  "cuCtxCreate_v3 cuCtxGetExecAffinity cuDeviceGetExecAffinitySupport "
	  "cuDeviceGetGraphMemAttribute cuDeviceGetUuid_v2 cuDeviceGraphMemTrim "
	  "cuDeviceSetGraphMemAttribute cuGraphAddMemAllocNode cuGraphAddMemFreeNode "
	  "cuGraphInstantiateWithFlags cuGraphMemAllocNodeGetParams cuGraphMemFreeNodeGetParams " },
	{ VERSION(11, 6),
	  "cuArrayGetMemoryRequirements cuGraphNodeGetEnabled cuGraphNodeSetEnabled "
	  "cuLaunchKernelEx cuMipmappedArrayGetMemoryRequirements " },
	{ VERSION(11, 7),
	  "cuGraphAddBatchMemOpNode cuGraphBatchMemOpNodeGetParams "
	  "cuGraphBatchMemOpNodeSetParams cuGraphExecBatchMemOpNodeSetParams "
	  "cuMemGetHandleForAddressRange cuModuleGetLoadingMode cuOccupancyMaxActiveClusters "
	  "cuOccupancyMaxPotentialClusterSize cuStreamBatchMemOp_v2 cuStreamWaitValue32_v2 "
	  "cuStreamWaitValue64_v2 cuStreamWriteValue32_v2 cuStreamWriteValue64_v2 " },
	{ VERSION(12, 0),
	  "cuCtxGetId cuGetProcAddress_v2 cuGraphAddKernelNode_v2 cuGraphExecGetFlags "
	  "cuGraphExecKernelNodeSetParams_v2 cuGraphExecUpdate_v2 cuGraphInstantiateWithParams "
	  "cuGraphKernelNodeGetParams_v2 cuGraphKernelNodeSetParams_v2 cuKernelGetAttribute "
	  "cuKernelGetFunction cuKernelSetAttribute cuKernelSetCacheConfig cuLibraryGetGlobal "
	  "cuLibraryGetKernel cuLibraryGetManaged cuLibraryGetModule "
	  "cuLibraryGetUnifiedFunction cuLibraryLoadData cuLibraryLoadFromFile cuLibraryUnload "
	  "cuStreamGetId cuTensorMapEncodeIm2col cuTensorMapEncodeTiled "
	  "cuTensorMapReplaceAddress " },
	{ VERSION(12, 1),
	  "cuCoredumpGetAttribute cuCoredumpGetAttributeGlobal cuCoredumpSetAttribute "
	  "cuCoredumpSetAttributeGlobal cuCtxSetFlags cuMulticastAddDevice cuMulticastBindAddr "
	  "cuMulticastBindMem cuMulticastCreate cuMulticastGetGranularity cuMulticastUnbind " },
	{ VERSION(12, 2),
	  "cuGraphAddNode cuGraphExecNodeSetParams cuGraphNodeSetParams cuMemAdvise_v2 "
	  "cuMemPrefetchAsync_v2 " },
	{ VERSION(12, 3),
	  "cuFuncGetName cuGraphAddDependencies_v2 cuGraphAddNode_v2 "
	  "cuGraphConditionalHandleCreate cuGraphGetEdges_v2 cuGraphNodeGetDependencies_v2 "
	  "cuGraphNodeGetDependentNodes_v2 cuGraphRemoveDependencies_v2 cuKernelGetName "
	  "cuStreamBeginCaptureToGraph cuStreamGetCaptureInfo_v3 "
	  "cuStreamUpdateCaptureDependencies_v2 " },
	{ VERSION(12, 4),
	  "cuCtxFromGreenCtx cuCtxGetDevResource cuDevResourceGenerateDesc "
	  "cuDevSmResourceSplitByCount cuDeviceGetDevResource cuDeviceRegisterAsyncNotification "
	  "cuDeviceUnregisterAsyncNotification cuFuncGetParamInfo cuFuncIsLoaded cuFuncLoad "
	  "cuGreenCtxCreate cuGreenCtxDestroy cuGreenCtxGetDevResource cuGreenCtxRecordEvent "
	  "cuGreenCtxWaitEvent cuKernelGetParamInfo cuLibraryEnumerateKernels "
	  "cuLibraryGetKernelCount cuModuleEnumerateFunctions cuModuleGetFunctionCount "
	  "cuStreamGetGreenCtx " },
	{ VERSION(12, 5),
	  "cuCtxCreate_v4 cuCtxRecordEvent cuCtxWaitEvent cuGreenCtxStreamCreate "
	  "cuKernelGetLibrary cuStreamGetCtx_v2 " },
	{ VERSION(12, 6),
	  "cuMemBatchDecompressAsync " },
	{ VERSION(12, 8),
	  "cuCheckpointProcessCheckpoint cuCheckpointProcessGetRestoreThreadId "
	  "cuCheckpointProcessGetState cuCheckpointProcessLock cuCheckpointProcessRestore "
	  "cuCheckpointProcessUnlock cuEventElapsedTime_v2 cuMemcpy3DBatchAsync "
	  "cuMemcpyBatchAsync cuStreamGetDevice cuTensorMapEncodeIm2colWide " },
	{ VERSION(12, 9),
	  "cuGreenCtxGetId cuLogsCurrent cuLogsDumpToFile cuLogsDumpToMemory "
	  "cuLogsRegisterCallback cuLogsUnregisterCallback " },
	{ VERSION(13, 0),
	  "cuCtxGetDevice_v2 cuCtxSynchronize_v2 cuDeviceGetHostAtomicCapabilities "
	  "cuDeviceGetP2PAtomicCapabilities cuMemDiscardAndPrefetchBatchAsync "
	  "cuMemDiscardBatchAsync cuMemGetDefaultMemPool cuMemGetMemPool "
	  "cuMemPrefetchBatchAsync cuMemSetMemPool cuMemcpy3DBatchAsync_v2 "
	  "cuMemcpyBatchAsync_v2 " },
	{ VERSION(13, 1),
	  "cuDevSmResourceSplit cuDriverGetGpuCodeIsaVersion cuGraphExecGetId cuGraphGetId "
	  "cuGraphNodeGetContainingGraph cuGraphNodeGetLocalId cuGraphNodeGetToolsId "
	  "cuLaunchHostFunc_v2 cuMulticastBindAddr_v2 cuMulticastBindMem_v2 "
	  "cuStreamBeginCaptureToCig cuStreamEndCaptureToCig cuStreamGetDevResource " },
	{ VERSION(13, 2),
	  "cuCoredumpDeregisterCompleteCallback cuCoredumpDeregisterStartCallback "
	  "cuCoredumpRegisterCompleteCallback cuCoredumpRegisterStartCallback "
	  "cuFuncGetParamCount cuGraphNodeGetParams cuKernelGetParamCount "
	  "cuMemcpy3DWithAttributesAsync cuMemcpyWithAttributesAsync " },
	{ VERSION(13, 3),
	  "cuLogicalEndpointAddDevice cuLogicalEndpointBindAddr cuLogicalEndpointBindMem "
	  "cuLogicalEndpointCreate cuLogicalEndpointDestroy cuLogicalEndpointExport "
	  "cuLogicalEndpointGetLimits cuLogicalEndpointIdRelease cuLogicalEndpointIdReserve "
	  "cuLogicalEndpointImport cuLogicalEndpointQuery cuLogicalEndpointUnbind "
	  "cuStreamBeginRecaptureToGraph " },
	{ VERSION(13, 4),
	  "cuGraphAddNode_v3 cuGraphNodeSetParams_v2 "
"cuCheckpointOperationComplete cuDeviceGetCliqueCount cuDeviceGetCliqueInfo "
	  "cuDeviceGetFabricClusterUuid cuMemGetLocationInfo " },
	{ VERSION(13, 5),
	  "cuFabricCpyBatchAsync cuTensorMapSetAllocationClass " },
};
/* clang-format on */

unsigned driver_function_since(const char *symbol)
{
	size_t size = strlen(symbol);

	/* The forms for the per-thread default stream come with their function. */
	if (ends_with(symbol, "_ptsz") || ends_with(symbol, "_ptds"))
		size -= strlen("_ptsz");
	for (size_t i = 0; i < COUNT_OF(introduced); i++)
		for (const char *name = introduced[i].names; *name; name = strchr(name, ' ') + 1)
			if (!strncmp(name, symbol, size) && name[size] == ' ')
				return introduced[i].cuda;
	return 0;
}
