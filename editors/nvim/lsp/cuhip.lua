-- The configuration that `vim.lsp.enable` reads, and that `vim.lsp.config('cuhip', …)` adds to.

---Makes a handler that loads its module only when the server first needs it.
---@param module string
---@param name string
---@return lsp.Handler
local function handler(module, name)
  return function(_, parameters, context)
    return require('cuhip.' .. module)[name](parameters, context.client_id)
  end
end

---@type vim.lsp.Config
return {
  cmd = { require('cuhip.server').find(), 'lsp' },
  filetypes = { 'cuda', 'hip', 'cpp', 'c', 'nvsass', 'ptx', 'amdgcn', 'cmake', 'make' },
  root_markers = { 'cuhip.toml', '.git' },
  capabilities = {
    workspace = { codeLens = { refreshSupport = true } },
    experimental = {
      cuhip = {
        status = true,
        assemblyDocuments = true,
        prompts = true,
        workspacePort = true,
        portsOnDisk = true,
        reloadsFiles = true,
        rulePages = true,
        sourceActions = true,
      },
    },
  },
  -- The first compile must already use the right compilers and targets.
  before_init = function(parameters, config)
    local settings = vim.tbl_get(config.settings or {}, 'cuhip') or {}
    local options = config.init_options or {} --[[@as table]]
    parameters.initializationOptions = vim.tbl_extend('force', vim.empty_dict(), settings, options)
  end,
  on_exit = vim.schedule_wrap(function()
    require('cuhip.status').forget()
  end),
  -- A code action can carry this command, and its preview must open first.
  commands = {
    ['cuhip.portWorkspace'] = function(_, context)
      require('cuhip.workspace').port(assert(vim.lsp.get_client_by_id(context.client_id)), false)
    end,
  },
  handlers = {
    ['workspace/applyEdit'] = handler('files', 'apply'),
    ['workspace/codeLens/refresh'] = handler('lenses', 'refresh'),
    ['window/showMessage'] = handler('prompts', 'show_message'),
    ['cuhip/status'] = handler('status', 'receive'),
    ['cuhip/showAssembly'] = handler('assembly', 'show'),
    ['cuhip/assemblyChanged'] = handler('assembly', 'changed'),
    ['cuhip/buffers'] = handler('workspace', 'buffers'),
    ['cuhip/previewPort'] = handler('preview', 'show'),
    ['cuhip/applyPort'] = handler('workspace', 'apply'),
    ['cuhip/filesWritten'] = handler('files', 'reload'),
    ['cuhip/showRule'] = handler('rules', 'show'),
    ['cuhip/pick'] = handler('prompts', 'pick'),
    ['cuhip/input'] = handler('prompts', 'input'),
  },
}
