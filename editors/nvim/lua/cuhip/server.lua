-- Where the server's program is, and which of its clients serves a buffer.

local M = {}

M.advice = "Install a release's wheel with `pipx install cuhip-*.whl`, which needs no Rust, "
  .. 'or run `cargo install --locked --path .` in a checkout. Then restart Neovim.'

---The checkout's own build, or the program in a release's archive, comes first, as it has the
---plugin's version.
---@return string
function M.find()
  local this_file = vim.fs.abspath(debug.getinfo(1, 'S').source:sub(2))
  local top = vim.fs.normalize(vim.fs.dirname(this_file) .. '/../../../..')
  local own = vim.iter({ top .. '/target/release/cuhip', top .. '/cuhip' }):find(function(path)
    return vim.fn.executable(path) == 1
  end)
  return own or 'cuhip'
end

---The program in the user's configuration, unless that starts the server with a function.
---@return string?
function M.program()
  local command = vim.lsp.config.cuhip.cmd
  return type(command) == 'table' and command[1] or nil
end

function M.warn_if_missing()
  local program = M.program()
  if program and vim.fn.executable(program) == 0 then
    vim.notify(('cuhip: cannot find `%s`. %s'):format(program, M.advice), vim.log.levels.WARN)
  end
end

---@param buffer integer
---@return vim.lsp.Client?
function M.client_of(buffer)
  return vim.lsp.get_clients({ name = 'cuhip', bufnr = buffer })[1]
end

---@return vim.lsp.Client?
function M.running_client()
  return vim.iter(vim.lsp.get_clients({ name = 'cuhip' })):find(function(client)
    return not client:is_stopped()
  end)
end

---Any client, started if need be: a built file can be opened with no source in sight.
---@return vim.lsp.Client?
function M.any_client()
  local running = M.client_of(0) or M.running_client()
  if running then
    return running
  end
  local config = vim.deepcopy(vim.lsp.config.cuhip) --[[@as vim.lsp.ClientConfig]]
  -- With the root that its files will have, it is the client that they attach to.
  config.root_dir = config.root_dir
    or vim.fs.root(vim.fn.getcwd(), vim.lsp.config.cuhip.root_markers or {})
  local id = vim.lsp.start(config, { attach = false })
  local client = id and vim.lsp.get_client_by_id(id)
  local is_ready = client
    and vim.wait(10000, function()
      return client.initialized == true
    end)
  return is_ready and client or nil
end

---A plugin manager updates the plugin but not the program, which then lacks the newer commands.
---@param client vim.lsp.Client
---@param command string
---@param failure lsp.ResponseError
function M.show_failure(client, command, failure)
  local known = vim.tbl_get(client.server_capabilities, 'executeCommandProvider', 'commands')
  local message = failure.message
  if known and not vim.list_contains(known, command) then
    message = 'the `cuhip` program is older than this plugin, and lacks that command. '
      .. 'Install a newer one, and run :Cuhip restart'
  end
  vim.notify('cuhip: ' .. message, vim.log.levels.ERROR)
end

---Stops each client, and gives its files to a new one with the present configuration.
function M.restart()
  for _, client in ipairs(vim.lsp.get_clients({ name = 'cuhip' })) do
    local buffers = vim.tbl_keys(client.attached_buffers)
    client:stop(true)
    local config = vim.tbl_extend('keep', { root_dir = client.root_dir }, vim.lsp.config.cuhip)
    for _, buffer in ipairs(buffers) do
      if vim.bo[buffer].buftype == '' then
        vim.lsp.start(vim.deepcopy(config), { bufnr = buffer })
      end
    end
  end
end

---The cursor of the current window, as the server's commands take it.
---@param client vim.lsp.Client
---@return { uri: string, position: lsp.Position }
function M.cursor(client)
  local parameters = vim.lsp.util.make_position_params(0, client.offset_encoding)
  return { uri = parameters.textDocument.uri, position = parameters.position }
end

---The loaded buffer of a URI. `vim.uri_to_bufnr` would make one.
---@param uri string
---@return integer?
function M.buffer_of(uri)
  return vim.iter(vim.api.nvim_list_bufs()):find(function(buffer)
    return vim.api.nvim_buf_is_loaded(buffer) and vim.uri_from_bufnr(buffer) == uri
  end)
end

return M
